/* Host arrays: pinned memory, or a buffer's mapping. The object is a bare Array. */
#ifndef CLBUILD_HOST_H
#define CLBUILD_HOST_H

#include "objects/memory.h"

extern const Class host_class;
extern const luaL_Reg host_context_methods[];

/* Raises if this would write to a mapping made with "r". */
void host_check_access(lua_State *L, const Array *host, bool writes);

/* The elements of the host array at `index`, once its pending transfers have ended. Good until
 * the next Lua allocation. */
void *host_data(lua_State *L, int index, bool writes);

#endif
