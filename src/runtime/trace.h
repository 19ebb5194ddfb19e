/* Device timings, for ctx:profile and ctx:trace. Profiling slows every launch, so no queue has it
 * unasked. While a trace runs, a queue with profiling stands in for each that lacks it, and every
 * command is a task, or else part of a burst. */
#ifndef CLBUILD_TRACE_H
#define CLBUILD_TRACE_H

#include "runtime/burst.h"

typedef struct Interval {
    const Tally *tally;
    unsigned queue_number;
    double start, duration; /* seconds, on the host's clock */
} Interval;

enum { TIMED_QUEUES = 16 };

struct Trace {
    /* What has been seen since trace_clear. Only the intervals grow with the number of commands. */
    Tallies tallies;
    Busy busy;
    bool keeps_intervals;
    Interval *intervals;
    size_t count, capacity;
    bool is_incomplete; /* memory ran out */

    /* Writes the file and line that the script is at, or returns false. */
    bool (*locate)(void *script, char *where, size_t size);
    void *script;
    const char *step_where; /* goes before that, while a pipeline's step is being submitted */
    bool has_waited;        /* in this call from the script, or this step */
    bool is_collecting;     /* the wait is the trace's own */
    uint64_t calls;         /* an algorithm's commands are one call */

    Bursts bursts;
    bool lacks_timer;
    double last_ends[TIMED_QUEUES]; /* then the latest on each queue, by its number */
};

/* Gives the context a trace. Its queues must be empty. */
Status trace_start(Context *context);

/* Swaps the queue's handle for one with profiling, and back. */
Status trace_follow(const Context *context, Queue *queue);
void trace_unfollow(Queue *queue);

/* What the trace is told of a command. */
typedef struct Traced {
    TallyKind kind;
    const char *name;
    size_t bytes;
    size_t work_items; /* of a launch that needs no task for any other reason; else 0 */
    bool is_algorithm, is_within_call;
} Traced;

/* Gives the tally of a command that is about to be enqueued, and returns whether it needs a task.
 */
bool trace_admit(Trace *trace, const Queue *queue, Traced command, Tally **tally);

/* Counts that command, once the driver has taken it. */
void trace_count(Trace *trace, const Queue *queue, Traced command, Tally *tally, Task *task);

/* Adds the time of a task that has ended. One whose times cannot be had is left out. */
void trace_record(Trace *trace, const Task *task);

/* Counts a wait of the host's, from the moment `since` until now. */
void trace_count_wait(Trace *trace, double since);

/* Forgets what has been seen. Tasks that are still running will add to the same tallies. */
void trace_clear(Trace *trace);

/* Takes the context's trace away, if it has one. */
void trace_end(Context *context);

#endif
