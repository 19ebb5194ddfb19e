/* Device timings for ctx:trace. Profiling slows every launch, so no queue has it unasked. While a
 * trace runs, a queue with profiling stands in for each that lacks it. */
#ifndef CLBUILD_TRACE_H
#define CLBUILD_TRACE_H

#include "runtime/model.h"

typedef struct Interval {
    Label label;
    bool is_kernel;
    unsigned queue_number;
    double start, duration; /* seconds, on the host's clock */
} Interval;

struct Trace {
    Interval *intervals;
    size_t count, capacity;
};

/* Swaps the queue's handle for one with profiling, and back. */
Status trace_follow(const Context *context, Queue *queue);
void trace_unfollow(Queue *queue);

/* Adds a task that has ended. One whose times cannot be had is left out. */
void trace_record(Trace *trace, const Task *task);

/* Takes NULL too. */
void trace_free(Trace *trace);

#endif
