/* The class program. Its functions are for lua/clbuild/driver; its public members are all Lua. */
#ifndef CLBUILD_BIND_PROGRAM_H
#define CLBUILD_BIND_PROGRAM_H

#include "marshal/object.h"
#include "runtime/program.h"

extern const Class program_class;
extern const luaL_Reg program_functions[];

Program *program_live(lua_State *L, int index);

#endif
