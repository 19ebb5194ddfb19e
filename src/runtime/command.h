/* Every enqueue is command_open, the driver's call, then command_close. Between them they see to
 * wait lists, gates, events, failure reports and traces. */
#ifndef CLBUILD_COMMAND_H
#define CLBUILD_COMMAND_H

#include "runtime/model.h"

typedef struct Command {
    /* Given by the caller. */
    Context *context;
    Queue *queue;
    const char *label;
    const char *where; /* the script's file and line, if the context checks or records */
    Memory *held;      /* host memory to keep until the command ends */
    size_t bytes;      /* that it reads and writes, for a profile; 0 if unknown */
    size_t work_items; /* of a launch, also for a profile */
    bool is_kernel, is_fence;
    bool needs_task;     /* someone wants its event, or to hear of its failure */
    bool is_internal;    /* its views are not the user's own objects */
    bool is_within_call; /* it carries on the algorithm of the command before */

    /* Built up by command_add_wait and command_open. */
    size_t gated_wait_count; /* of the tasks in the context's gated_waits */
    cl_uint wait_count;
    const cl_event *wait_list;
    Tally *tally; /* while tracing */
    Task *task;   /* NULL if the command has no event; retain it to keep it */
} Command;

static inline Command command_on_default_queue(Context *context, const char *label) {
    return (Command){.context = context, .queue = context->default_queue, .label = label};
}

/* Makes the command wait for a task of its context. Call it before command_open. */
Status command_add_wait(Command *command, Task *task);

Status command_open(Command *command);

/* Where the driver is to put the command's event. */
static inline cl_event *command_event(Command *command) {
    return command->task ? &command->task->event : NULL;
}

/* The same for its first call, if it takes several. */
static inline cl_event *command_first_event(Command *command) {
    return command->task ? &command->task->first_event : NULL;
}

/* Takes what the driver's call returned. If that is an error, it undoes command_open. */
Status command_close(Command *command, cl_int code, const char *call);

/* Undoes command_open, for a command that never reached the driver whole. */
void command_cancel(Command *command);

/* The driver's call for a command that has nothing to do: it ends as one that had would. */
cl_int command_enqueue_nothing(Command *command);

/* The same pair for a call that blocks. Opening first waits for any kernel in the queue, since the
 * call itself cannot be cut short. Closing returns any failure so far. */
Status command_open_blocking(Command *command);
Status command_close_blocking(Command *command, cl_int code, const char *call);

/* A whole command that only waits: for its list, or with none for all that is in its queue. Later
 * commands wait for a barrier too. */
Status command_submit_fence(Command *command, bool is_barrier);

/* These two go around another library's calls. They give a trace a task that covers its work. */
Status command_open_foreign(Command *command);
Status command_close_foreign(Command *command);

/* Accounts for kernels that another library is about to put in the default queue. */
Status command_admit_foreign(Context *context, const char *name);

#endif
