#include "runtime/block.h"

#include "os/clock.h"
#include "os/thread.h"
#include "runtime/fault_record.h"
#include "runtime/progress.h"
#include "runtime/task.h"
#include "runtime/trace.h"

/* A GPU's callbacks come late, so it is asked without a pause for this long, as its own clFinish
 * would. A CPU device needs the core, so there the thread sleeps until a callback wakes it. */
#define SPIN_SECONDS 0.05
#define NAP_SECONDS 0.001
#define SLEEP_SECONDS 0.01

/* Shared by all waits, and never freed, since a callback may come after its wait was given up. */
static struct {
    Lock lock;
    Condition rung;
    unsigned long rings;
} bell = {LOCK_INITIALIZER, CONDITION_INITIALIZER, 0};

static void CL_CALLBACK ring(cl_event event, cl_int state, void *unused) {
    (void)event, (void)state, (void)unused;
    lock_take(&bell.lock);
    bell.rings++;
    lock_give(&bell.lock);
    condition_wake_all(&bell.rung);
}

/* Sleeps unless the bell has rung since `*rings` was last set, which this does. */
static void sleep_until_rung(unsigned long *rings, double seconds) {
    lock_take(&bell.lock);
    if (bell.rings == *rings)
        condition_wait(&bell.rung, &bell.lock, seconds);
    *rings = bell.rings;
    lock_give(&bell.lock);
}

Patience patience_of(double seconds) {
    return (Patience){seconds, seconds == NO_TIMEOUT ? NO_TIMEOUT : monotonic_seconds() + seconds};
}

Patience patience_at_end(const Owner *owner) {
    return patience_of(owner_is_stalled(owner) ? STALLED_QUEUE_SECONDS : NO_TIMEOUT);
}

/* The oldest kernel that is known not to have ended, or else the latest. */
static const Label *running_kernel(const Context *context) {
    for (size_t i = 0; i < context->task_count; i++) {
        const Task *task = context->tasks[i];
        if (task->is_kernel && !task->is_gated && task_state(task) > CL_COMPLETE)
            return &task->label;
    }
    for (const Queue *queue = context->queues; queue; queue = queue->next)
        if (queue->may_run_long && queue->last_kernel.text[0])
            return &queue->last_kernel;
    return NULL;
}

/* `awaited` is NULL for a queue, and `expired` for an interrupt. */
static Status failure_to_wait(const Context *context, const Task *awaited,
                              const Patience *expired) {
    const Label *kernel = running_kernel(context);
    Phrase work = kernel ? phrase("kernel '%s'", kernel->text)
                         : phrase("the %s", awaited ? awaited->label.text : "queue");
    Status status = expired ? failure("timeout", "%s has not ended after %.0f ms; the work goes on",
                                      work.text, 1e3 * expired->seconds)
                            : failure("interrupt", "waiting for %s", work.text);
    status->culprit.kernel = phrase("%s", kernel ? kernel->text : "");
    return status;
}

static Status check_connections(Context *context) {
    for (Queue *queue = context->queues; queue; queue = queue->next)
        if (device_is_cut_off(queue->device)) {
            stall_on_queue(context, queue);
            return failure_code(CL_DEVICE_NOT_AVAILABLE, NULL,
                                "the connection to the server of %s was lost",
                                queue->device->name.text);
        }
    return NULL;
}

static Status watch_event(Context *context, cl_event event, const Task *awaited,
                          Patience patience) {
    const Device *device = context->devices;
    if (device->quirks.flush_runs_the_queue) {
        clWaitForEvents(1, &event);
        return NULL;
    }
    if (event_state(event) <= CL_COMPLETE)
        return NULL;
    /* Work that was not flushed may never start, so that is left to the driver's own wait. */
    for (const Queue *queue = NULL; (queue = next_of_all_queues(context, queue));)
        if (clFlush(queue->handle) != CL_SUCCESS) {
            TRY(check_connections(context));
            clWaitForEvents(1, &event);
            return NULL;
        }
    unsigned long rings = 0;
    bool will_ring =
        device->is_cpu && clSetEventCallback(event, CL_COMPLETE, ring, NULL) == CL_SUCCESS;
    for (double start = monotonic_seconds(); event_state(event) > CL_COMPLETE;) {
        double now = monotonic_seconds();
        if (context->owner->is_interrupted(context->owner->data))
            return failure_to_wait(context, awaited, NULL);
        TRY(check_connections(context));
        if (now >= patience.deadline)
            return failure_to_wait(context, awaited, &patience);
        if (device->is_cpu || now - start > SPIN_SECONDS)
            sleep_until_rung(&rings, will_ring ? SLEEP_SECONDS : NAP_SECONDS);
    }
    return NULL;
}

/* Gives the time, or 0 if the wait is not for a trace to count. A trace knows of all pending work,
 * so if it has none there is nothing to wait for. */
static double start_traced_wait(Context *context) {
    Trace *trace = context->trace;
    if (!trace)
        return 0;
    bool has_work = context->task_count > 0 || trace->bursts.open || trace->bursts.oldest;
    burst_close(&trace->bursts);
    return has_work && !trace->is_collecting ? monotonic_seconds() : 0;
}

static void end_traced_wait(Context *context, double since) {
    if (context->trace)
        bursts_collect(&context->trace->bursts);
    if (since > 0)
        trace_count_wait(context->trace, since);
}

Status block_on_task(Context *context, Task *task, Patience patience) {
    double since = start_traced_wait(context);
    Status status = watch_event(context, task->event, task, patience);
    end_traced_wait(context, since);
    if (status)
        stall_on_task(context, task);
    else
        stall_review(context);
    return status;
}

Status block_on_event(Context *context, Queue *queue, cl_event event, Patience patience) {
    if (context->trace)
        burst_close(&context->trace->bursts);
    Status status = watch_event(context, event, NULL, patience);
    if (status)
        stall_on_queue(context, queue);
    return status;
}

static Status finish_queue(Context *context, Queue *queue, Patience patience, cl_int *code) {
    TRY(check_connections(context));
    Status unfetched = queue == context->default_queue ? fault_record_fetch(context) : NULL;
    cl_int fetch_code = unfetched ? unfetched->code : CL_SUCCESS;
    queue_forget_mark(queue);
    bool must_watch = patience.seconds != NO_TIMEOUT || owner_may_be_busy(context->owner);
    if (must_watch &&
        clEnqueueMarkerWithWaitList(queue->handle, 0, NULL, &queue->mark) == CL_SUCCESS)
        TRY(block_on_event(context, queue, queue->mark, patience));
    *code = device_finish(queue->device, queue->handle);
    *code = *code == CL_SUCCESS ? fetch_code : *code;
    queue_note_finished(queue);
    stall_review(context);
    return NULL;
}

Status block_on_queue(Context *context, Queue *queue, Patience patience, cl_int *code) {
    double since = start_traced_wait(context);
    Status status = finish_queue(context, queue, patience, code);
    end_traced_wait(context, since);
    return status;
}

bool block_quietly(Context *context, Queue *queue) {
    if (context->owner->is_collecting)
        return queue_passed_mark(context, queue);
    bool may_never_end =
        owner_is_stalled(context->owner) && (queue->duty.is_stalled || !queue->may_run_long);
    Patience patience = patience_of(may_never_end ? STALLED_QUEUE_SECONDS : NO_TIMEOUT);
    cl_int code;
    return !queue->gated_count && !block_on_queue(context, queue, patience, &code);
}

bool blocking_call_may_hang(const Context *context, const Queue *queue) {
    return queue->may_run_long ||
           (device_is_local_cpu(queue->device) && owner_may_be_busy(context->owner));
}

Status block_time_out(Context *context, Task *task, Patience patience) {
    if (!task->is_gated)
        stall_on_task(context, task);
    return failure_to_wait(context, task, &patience);
}
