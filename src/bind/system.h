/* The system calls that Lua lacks, and those a sandboxed host may have taken away with `io` and
 * `os`. A failure returns nil and the system's message. */
#ifndef CLBUILD_BIND_SYSTEM_H
#define CLBUILD_BIND_SYSTEM_H

#include "marshal/prelude.h"

extern const luaL_Reg system_functions[];

#endif
