#include "runtime/await.h"

#include "os/clock.h"
#include "runtime/task.h"

/* Where no callback will come. */
#define POLLING_SECONDS 0.001

static void CL_CALLBACK wake_loop(cl_event event, cl_int state, void *wakeup) {
    (void)event, (void)state;
    wakeup_signal(wakeup);
    wakeup_release(wakeup);
}

static bool has_callback(Context *context, Task *task) {
    if (task->awaiting == AWAITING_CALLBACK)
        return true;
    if (task->abandoned) { /* rusticl ends it later, on its own thread, and does not call back */
        task->awaiting = AWAITING_NOTHING;
        return false;
    }
    Wakeup *wakeup = wakeup_retain(context->wakeup);
    bool is_set = clSetEventCallback(task->event, CL_COMPLETE, wake_loop, wakeup) == CL_SUCCESS;
    if (!is_set)
        wakeup_release(wakeup);
    task->awaiting = is_set ? AWAITING_CALLBACK : AWAITING_NOTHING;
    return is_set;
}

/* PoCL never calls back for work that a failed user event has ended. So a gated task gets its
 * callback only once its gates are open. */
Status await_task(Context *context, Task *task, double deadline) {
    if (task->is_gated)
        task->awaiting = AWAITING_GATES;
    else if (!has_callback(context, task))
        deadline = monotonic_seconds() + POLLING_SECONDS;
    int error = wakeup_signal_at(context->wakeup, deadline);
    return error ? failure("limit", "cannot start a timer: %s", strerror(error)) : NULL;
}

void await_review(Context *context, Task *task) {
    if (task->awaiting != AWAITING_GATES)
        return;
    if (task_state(task) <= CL_COMPLETE)
        task->awaiting = AWAITING_NOTHING;
    else if (task->is_gated || has_callback(context, task))
        return;
    wakeup_signal(context->wakeup);
}
