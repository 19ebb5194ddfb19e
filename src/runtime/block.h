/* The only places where the thread blocks on the driver. They watch an event, and do not sit in
 * clFinish, so that a deadline or the context's owner can end a wait for a kernel that never does.
 * They fail only for that reason, unless said otherwise, and the work then goes on. */
#ifndef CLBUILD_BLOCK_H
#define CLBUILD_BLOCK_H

#include "runtime/model.h"

#include <math.h>

#define NO_TIMEOUT INFINITY

/* When to give up. */
typedef struct Patience {
    double seconds, deadline;
} Patience;

Patience patience_of(double seconds);

/* The event must not be behind a gate. `awaited` is the task to name, or NULL for the last kernel.
 */
Status block_on_event(Context *context, cl_event event, const Task *awaited, Patience patience);

/* The queue must have no gate. `code` gets what clFinish then says. */
Status block_on_queue(Context *context, Queue *queue, Patience patience, cl_int *code);

/* For callers that can report nothing: returns whether the queue is empty now. */
bool block_quietly(Context *context, Queue *queue);

/* For a caller that has seen all the queue's work end. */
void queue_note_finished(Queue *queue);

#endif
