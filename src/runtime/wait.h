/* Blocking until work has ended. */
#ifndef CLBUILD_WAIT_H
#define CLBUILD_WAIT_H

#include "runtime/model.h"

/* These three then return the first failure that has not been reported. */
Status wait_for_task(Context *context, Task *task);
Status wait_for_queue(Context *context, Queue *queue);
Status wait_for_context(Context *context);

/* Waits for the pending transfers to or from host memory, except those behind a gate. */
void wait_for_transfers(Context *context, const Memory *memory);

/* Readies a memory for a command on the default queue that takes no wait list: checks that it is
 * not mapped, and waits for the other queues if any has used it. */
Status wait_for_other_queues(Context *context, Memory *memory, bool writes);

/* Waits for every queue that no gate holds up, and reports nothing. */
void wait_quietly(Context *context);

/* The status of a call that waited for the queue: a failure there is most likely a kernel's. */
Status status_after_wait(const Queue *queue, cl_int code, const char *call);

#endif
