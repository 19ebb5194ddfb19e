/* Child processes, as more functions of the system table. */
#ifndef CLBUILD_BIND_CHILD_H
#define CLBUILD_BIND_CHILD_H

#include "marshal/prelude.h"

extern const luaL_Reg child_functions[];

#endif
