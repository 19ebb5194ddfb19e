/* The class struct, and element types as Lua names them. */
#ifndef CLBUILD_BIND_STRUCT_H
#define CLBUILD_BIND_STRUCT_H

#include "base/types.h"
#include "marshal/object.h"

extern const Class struct_class;
extern const luaL_Reg struct_functions[];

/* Reads a type's name or a struct. Whoever keeps the result must keep that Lua value too. */
const Type *type_check(lua_State *L, int index);

/* Pushes what type_check took. */
void type_push(lua_State *L, const Type *type);

#endif
