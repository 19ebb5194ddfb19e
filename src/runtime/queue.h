/* Making and ending queues. */
#ifndef CLBUILD_QUEUE_H
#define CLBUILD_QUEUE_H

#include "runtime/model.h"

Status queue_create(Context *context, const Device *device, cl_command_queue_properties properties,
                    Queue **queue);

/* Wraps a host program's handle, and retains it. */
Status queue_borrow(Context *context, cl_command_queue handle, Queue **queue);

/* Destroys it as soon as its work can be waited for. The default queue lasts as long as its
 * context. */
void queue_release(Context *context, Queue *queue);

/* The queue must be empty. */
void queue_destroy(Context *context, Queue *queue);

/* Destroys the released queues that no gate holds up any more. */
void queues_sweep(Context *context);

/* Oclgrind runs the queue inside clFlush, so one with a gate is flushed when the gate opens. */
static inline cl_int queue_flush(const Queue *queue) {
    return queue->gated_count ? CL_SUCCESS : clFlush(queue->handle);
}

/* Flushes all but `except`, which may be NULL. */
void queues_flush(const Context *context, const Queue *except);

/* Makes the context's side queue, unless it has one. */
Status side_queue_open(Context *context);

#endif
