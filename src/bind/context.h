/* The class context. The object is a bare Member. */
#ifndef CLBUILD_BIND_CONTEXT_H
#define CLBUILD_BIND_CONTEXT_H

#include "bind/member.h"

extern const Class context_class;
extern const luaL_Reg context_functions[];

/* Pushes a context around a host program's handles. `queue` may be NULL. */
void context_push_borrowed(lua_State *L, cl_context handle, cl_command_queue queue);

#endif
