/* Submitting a kernel whose arguments are set. Every check that a launch needs, before the
 * driver's call or after it, goes in launch_submit. */
#ifndef CLBUILD_LAUNCH_H
#define CLBUILD_LAUNCH_H

#include "runtime/command.h"
#include "runtime/range.h"

/* The command has its context, queue and waits. */
Status launch_submit(Kernel *kernel, Range *range, Command *command);

/* Whether launch_submit would come down to the driver's one call, for a plain count of work items
 * on the default queue with no event. If so, launch_submit_plain does the same with less work. */
bool launch_is_plain(const Kernel *kernel, int64_t items);
Status launch_submit_plain(Kernel *kernel, size_t items);

#endif
