/* A task is a command that has an event. The context watches each until it ends, to report its
 * failure and to hold on to the host memory that it uses. */
#ifndef CLBUILD_TASK_H
#define CLBUILD_TASK_H

#include "objects/queue.h"

struct Task {
    size_t references;
    cl_event event;
    cl_event opening; /* the first half of a launch made in two, or NULL */
    Label label;
    bool is_kernel;
    bool abandoned; /* it waited for a user event that failed, which not every driver reports */
    bool reported;
    unsigned queue_number;
    double enqueued_at; /* host seconds, while tracing */
    Gates gates;
    Memory *held;
};

void task_drop(Task *task);

/* CL_COMPLETE, a later stage, or an error. */
cl_int task_status(const Task *task);

/* The device's clock, in nanoseconds. */
cl_int task_times(const Task *task, cl_ulong *start, cl_ulong *end);

_Noreturn void fail_task(lua_State *L, Context *context, Task *task, cl_int status);

/* Returns a zeroed task, having made room to watch it. */
Task *task_prepare(lua_State *L, Context *context);
void task_watch(Context *context, Task *task);

/* Stops watching the tasks that have ended. */
void tasks_retire(Context *context);

/* tasks_retire, then raises the first failure that has not been reported. */
void tasks_report(lua_State *L, Context *context);

/* Waits for the transfers that use `memory`, except those behind a gate. */
void tasks_wait_for(Context *context, const Memory *memory);

void tasks_forget(Context *context);

Gates gate_take(Context *context);
void gate_open(Context *context, Gates gate, bool failed);
void check_no_gates(lua_State *L, Gates gates);

#endif
