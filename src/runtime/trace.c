#include "runtime/trace.h"

#include "base/grow.h"
#include "runtime/task.h"

static void replace_handle(Queue *queue, cl_command_queue handle) {
    device_finish(queue->device, queue->handle);
    exit_duty_remove(&queue->duty);
    queue->handle = handle;
    exit_duty_add(&queue->duty, queue->device, handle, NULL);
}

Status trace_follow(const Context *context, Queue *queue) {
    if (queue->untraced || (queue->properties & CL_QUEUE_PROFILING_ENABLE))
        return NULL;
    cl_int code;
    cl_command_queue profiling = clCreateCommandQueue(
        context->handle, queue->device->id, queue->properties | CL_QUEUE_PROFILING_ENABLE, &code);
    TRY(status_of(code, "clCreateCommandQueue"));
    queue->untraced = queue->handle;
    replace_handle(queue, profiling);
    return NULL;
}

void trace_unfollow(Queue *queue) {
    cl_command_queue profiling = queue->handle;
    if (!queue->untraced || queue->gated_count || queue->duty.is_stalled)
        return;
    replace_handle(queue, queue->untraced);
    queue->untraced = NULL;
    clReleaseCommandQueue(profiling);
}

void trace_record(Trace *trace, const Task *task) {
    Interval *intervals = grow(trace->intervals, trace->count, &trace->capacity, sizeof(Interval));
    if (!intervals)
        return;
    trace->intervals = intervals;
    TaskTimes times;
    if (task_times(task, &times))
        return;
    /* The moment of enqueueing is the one that both clocks saw. */
    double start = task->enqueued_at + 1e-9 * (double)(int64_t)(times.start - times.queued);
    intervals[trace->count++] = (Interval){task->label, task->is_kernel, task->queue_number, start,
                                           1e-9 * (double)(times.end - times.start)};
}

void trace_free(Trace *trace) {
    if (trace)
        free(trace->intervals);
    free(trace);
}
