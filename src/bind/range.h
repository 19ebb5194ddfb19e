/* Reading a launch's range, without allocating and without running any script. */
#ifndef CLBUILD_BIND_RANGE_H
#define CLBUILD_BIND_RANGE_H

#include "marshal/state.h"
#include "runtime/command.h"
#include "runtime/range.h"

/* Its `queue` and `wait` go into the command, which has its context. */
void range_read(lua_State *L, int index, const State *state, Range *range, Command *command);

#endif
