#include "base/errors.h"

#include <stdarg.h>

static const char errors_key = 0;

Phrase phrase(const char *format, ...) {
    Phrase result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

static void push_helper(lua_State *L, const char *name) {
    luaL_checkstack(L, 8, "raising an error");
    lua_rawgetp(L, LUA_REGISTRYINDEX, &errors_key);
    lua_getfield(L, -1, name);
    lua_remove(L, -2);
}

/* Room for the longest thing a message quotes: a signature with hundreds of parameters. */
enum { MESSAGE_CAPACITY = 8192 };

_Noreturn void fail(lua_State *L, const char *kind, const char *format, ...) {
    char message[MESSAGE_CAPACITY];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    push_helper(L, "new");
    lua_pushstring(L, kind);
    lua_pushstring(L, message);
    lua_call(L, 2, 1);
    lua_error(L);
    abort();
}

_Noreturn void fail_code(lua_State *L, cl_int code, const char *call, const char *format, ...) {
    char message[MESSAGE_CAPACITY];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    push_helper(L, "from_code");
    lua_pushinteger(L, code);
    lua_pushstring(L, call);
    lua_pushstring(L, message);
    lua_call(L, 3, 1);
    lua_error(L);
    abort();
}

_Noreturn void fail_unknown(lua_State *L, int name, const char *what) {
    int known = lua_gettop(L);
    name = lua_absindex(L, name);
    push_helper(L, "unknown");
    lua_pushstring(L, what);
    lua_pushvalue(L, name);
    lua_pushvalue(L, known);
    lua_call(L, 3, 1);
    lua_error(L);
    abort();
}

_Noreturn void fail_out_of_memory(lua_State *L) {
    fail(L, "limit", "the host is out of memory");
}

void errors_open(lua_State *L) {
    lua_rawsetp(L, LUA_REGISTRYINDEX, &errors_key);
}
