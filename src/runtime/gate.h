/* User events, and the work that they hold up. model.h says what a gate is. */
#ifndef CLBUILD_GATE_H
#define CLBUILD_GATE_H

#include "runtime/model.h"

/* Makes a user event. The caller gets its one reference. */
Status gate_new(Context *context, Task **gate);

/* Completes or fails a user event, and lets the work behind it go or marks it as abandoned. */
Status gate_open(Context *context, Task *gate, bool failed);

/* Fails, for a wait that could never end, if the work is gated. */
Status gates_check_none(bool is_gated);

#endif
