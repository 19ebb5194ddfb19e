/* The system calls that Lua lacks, and those a sandboxed host may have taken away with `io` and
 * `os`. A failure returns nil and the system's message. */
#ifndef CLBUILD_SYSTEM_H
#define CLBUILD_SYSTEM_H

#include "base/prelude.h"

/* Seconds on a clock that never steps. */
double monotonic_seconds(void);

extern const luaL_Reg system_functions[];

#endif
