/* A program's handle and the driver calls on it. What to compile, with which options, and what a
 * failure means are decided in clbuild/build, which keeps a record in the second user value. */
#ifndef CLBUILD_PROGRAM_H
#define CLBUILD_PROGRAM_H

#include "objects/context.h"

typedef struct Program {
    Member member;
    cl_program handle; /* NULL until the driver is needed */
    char **link_logs;  /* by the context's devices, as the link callback saw them */
} Program;

extern const Class program_class;
extern const luaL_Reg program_functions[];
extern const luaL_Reg reflection_functions[];

Program *program_live(lua_State *L, int index);

#endif
