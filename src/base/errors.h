/* Raising error objects. Their text and metatable live in clbuild/errors.lua. */
#ifndef CLBUILD_ERRORS_H
#define CLBUILD_ERRORS_H

#include "base/prelude.h"

/* A phrase for a message. Returned by value, so making one neither allocates nor raises. */
typedef struct Phrase {
    char text[160];
} Phrase;

Phrase phrase(const char *format, ...) PRINTF_LIKE(1);

/* `kind` is the error's field of that name: "argument", "state", "limit", ... */
_Noreturn void fail(lua_State *L, const char *kind, const char *format, ...) PRINTF_LIKE(3);

/* For a fault that OpenCL has a code for, which also decides the kind. `call` is the function
 * that returned the code, or would have. */
_Noreturn void fail_code(lua_State *L, cl_int code, const char *call, const char *format, ...)
    PRINTF_LIKE(4);

/* The value at `name` is none of the keys of the table on top of the stack. */
_Noreturn void fail_unknown(lua_State *L, int name, const char *what);

_Noreturn void fail_out_of_memory(lua_State *L);

static inline void check_call(lua_State *L, cl_int code, const char *call) {
    if (code != CL_SUCCESS)
        fail_code(L, code, call, "%s failed", call);
}

/* Takes over clbuild.errors, which is on top of the stack, and pops it. */
void errors_open(lua_State *L);

#endif
