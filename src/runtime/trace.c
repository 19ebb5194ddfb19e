#include "runtime/trace.h"

#include "base/grow.h"
#include "os/clock.h"
#include "runtime/stopwatch.h"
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

/* A driver with no timer, such as rusticl 22, gives every command the times 0, 1, 2 and 3. */
static Status try_timer(const Queue *queue, bool *lacks_timer) {
    enum { MADE_UP_NANOSECONDS = 3 };
    Task marker = {0};
    TRY(status_of(clEnqueueMarkerWithWaitList(queue->handle, 0, NULL, &marker.event),
                  "clEnqueueMarkerWithWaitList"));
    TaskTimes times;
    *lacks_timer = clWaitForEvents(1, &marker.event) != CL_SUCCESS || task_times(&marker, &times) ||
                   times.end <= MADE_UP_NANOSECONDS;
    clReleaseEvent(marker.event);
    return NULL;
}

static Status prepare_queues(Context *context) {
    for (Queue *queue = context->queues; queue; queue = queue->next)
        TRY(trace_follow(context, queue));
    return try_timer(context->default_queue, &context->trace->lacks_timer);
}

Status trace_start(Context *context) {
    Trace *trace = context->trace = calloc(1, sizeof(Trace));
    if (!trace)
        return out_of_memory();
    trace->bursts =
        (Bursts){.queue = context->default_queue, .tallies = &trace->tallies, .busy = &trace->busy};
    Status status = prepare_queues(context);
    if (status)
        trace_end(context);
    return status;
}

static Tally *tally_here(Trace *trace, TallyKind kind, const char *name) {
    char line[sizeof((Culprit){0}.where)];
    const char *where = trace->step_where;
    if (!where)
        where = trace->locate(trace->script, line, sizeof line) ? line : "";
    Tally *tally = tallies_find(&trace->tallies, kind, name, where);
    trace->is_incomplete |= !tally;
    return tally;
}

/* A timeline needs every command's own times. */
static bool may_sample(const Trace *trace, const Queue *queue) {
    return queue == trace->bursts.queue && queue->device->quirks.times_launches_slowly &&
           !trace->lacks_timer && !trace->keeps_intervals;
}

bool trace_admit(Trace *trace, const Queue *queue, Traced command, Tally **tally) {
    *tally = tally_here(trace, command.kind, command.name);
    if (*tally && command.work_items && may_sample(trace, queue) &&
        burst_admits(&trace->bursts, &(*tally)->pace, command.work_items))
        return false;
    burst_close(&trace->bursts);
    return true;
}

void trace_count(Trace *trace, const Queue *queue, Traced command, Tally *tally, Task *task) {
    trace->calls += !command.is_within_call;
    if (tally->last_call != trace->calls || command.kind != TALLY_KERNEL) {
        tally->totals.calls++;
        tally->totals.replayed += trace->step_where != NULL;
    }
    tally->last_call = trace->calls;
    tally->is_algorithm = command.is_algorithm;
    tally->totals.bytes += command.bytes;
    if (!task) {
        burst_add(&trace->bursts, tally);
        return;
    }
    task->tally = tally;
    if (may_sample(trace, queue))
        bursts_follow(&trace->bursts, task->event);
    if (trace->lacks_timer) {
        task->stopwatch = stopwatch_new(task->event);
        clFlush(queue->handle); /* so that it starts as soon as the one before has ended */
    }
}

static bool measure(Trace *trace, const Task *task, Interval *interval) {
    if (task->stopwatch) {
        double end = stopwatch_end(task->stopwatch);
        double *last_end = &trace->last_ends[task->queue_number % TIMED_QUEUES];
        interval->start = *last_end > task->enqueued_at ? *last_end : task->enqueued_at;
        interval->duration = end > interval->start ? end - interval->start : 0;
        *last_end = end;
        return true;
    }
    TaskTimes times;
    if (trace->lacks_timer || task_times(task, &times))
        return false;
    /* The moment of enqueueing is the one that both clocks saw. */
    interval->start = task->enqueued_at + 1e-9 * (double)(int64_t)(times.start - times.queued);
    interval->duration = times.end > times.start ? 1e-9 * (double)(times.end - times.start) : 0;
    return true;
}

static void keep(Trace *trace, Interval interval) {
    Interval *intervals = grow(trace->intervals, trace->count, &trace->capacity, sizeof(Interval));
    trace->is_incomplete |= !intervals;
    if (intervals) {
        trace->intervals = intervals;
        intervals[trace->count++] = interval;
    }
}

void trace_record(Trace *trace, const Task *task) {
    Interval interval = {.tally = task->tally, .queue_number = task->queue_number};
    if (!task->tally || !measure(trace, task, &interval))
        return;
    task->tally->totals.seconds += interval.duration;
    pace_note(&task->tally->pace, interval.duration);
    if (task->tally->kind != TALLY_FENCE)
        busy_add(&trace->busy, interval.start, interval.start + interval.duration);
    if (trace->keeps_intervals)
        keep(trace, interval);
}

void trace_count_wait(Trace *trace, double since) {
    Tally *tally = tally_here(trace, TALLY_WAIT, "wait");
    if (!tally)
        return;
    tally->totals.calls += !trace->has_waited;
    tally->totals.seconds += monotonic_seconds() - since;
    trace->has_waited = true;
}

void trace_clear(Trace *trace) {
    for (Tally *tally = trace->tallies.newest; tally; tally = tally->older)
        tally->totals = (Totals){0};
    trace->busy.count = trace->count = 0;
    trace->is_incomplete = false;
}

void trace_end(Context *context) {
    Trace *trace = context->trace;
    if (!trace)
        return;
    for (Queue *queue = context->queues; queue; queue = queue->next)
        trace_unfollow(queue);
    for (size_t i = 0; i < context->task_count; i++)
        context->tasks[i]->tally = NULL;
    context->trace = NULL;
    bursts_free(&trace->bursts);
    tallies_free(&trace->tallies);
    free(trace->intervals);
    free(trace);
}
