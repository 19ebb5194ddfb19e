#include "objects/trace.h"

#include "base/scratch.h"

typedef struct Interval {
    Label label;
    bool is_kernel;
    unsigned queue_number;
    double enqueued_at;          /* host seconds */
    cl_ulong queued, start, end; /* device nanoseconds */
} Interval;

struct Trace {
    Interval *intervals;
    size_t count, capacity;
};

static void queue_set_handle(Queue *queue, cl_command_queue handle) {
    clFinish(queue->handle);
    exit_duty_remove(&queue->duty);
    queue->handle = handle;
    exit_duty_add(&queue->duty, handle, NULL);
}

void trace_follow(lua_State *L, Context *context, Queue *queue) {
    if (queue->untraced || (queue->properties & CL_QUEUE_PROFILING_ENABLE))
        return;
    cl_int code;
    cl_command_queue twin = clCreateCommandQueue(
        context->handle, queue->device->id, queue->properties | CL_QUEUE_PROFILING_ENABLE, &code);
    check_call(L, code, "clCreateCommandQueue");
    queue->untraced = queue->handle;
    queue_set_handle(queue, twin);
}

void trace_unfollow(Queue *queue) {
    cl_command_queue twin = queue->handle;
    if (!queue->untraced || queue->gates)
        return;
    queue_set_handle(queue, queue->untraced);
    queue->untraced = NULL;
    clReleaseCommandQueue(twin);
}

void trace_record(Trace *trace, const Task *task) {
    Interval interval = {
        task->label, task->is_kernel, task->queue_number, task->enqueued_at, 0, 0, 0};
    Interval *intervals =
        array_grow(trace->intervals, trace->count, &trace->capacity, sizeof interval);
    if (!intervals)
        return;
    trace->intervals = intervals;
    if (task_times(task, &interval.start, &interval.end) == CL_SUCCESS &&
        clGetEventProfilingInfo(task->opening ? task->opening : task->event,
                                CL_PROFILING_COMMAND_QUEUED, sizeof interval.queued,
                                &interval.queued, NULL) == CL_SUCCESS)
        intervals[trace->count++] = interval;
}

void trace_free(Context *context) {
    if (context->trace)
        free(context->trace->intervals);
    free(context->trace);
    context->trace = NULL;
}

static int trace_start(lua_State *L) {
    Context *context = context_of(L, 1, &context_class);
    if (context->trace)
        fail(L, "state", "the context is being traced already");
    for (const Queue *queue = context->queues; queue; queue = queue->next)
        check_no_gates(L, queue->gates);
    context_drain(context);
    for (Queue *queue = context->queues; queue; queue = queue->next)
        trace_follow(L, context, queue);
    context->trace = calloc(1, sizeof(Trace));
    if (!context->trace)
        fail_out_of_memory(L);
    return 0;
}

static void set_number(lua_State *L, const char *key, double value) {
    lua_pushnumber(L, value);
    lua_setfield(L, -2, key);
}

/* trace_stop(ctx): a list of { name, category, queue, start, duration }, on the host's clock. */
static int trace_stop(lua_State *L) {
    Context *context = context_of(L, 1, &context_class);
    context_drain(context);
    for (Queue *queue = context->queues; queue; queue = queue->next)
        trace_unfollow(queue);
    size_t count = context->trace ? context->trace->count : 0;
    Interval *intervals = scratch_push(L, count * sizeof *intervals);
    context = context_of(L, 1, &context_class);
    if (!context->trace || context->trace->count < count)
        count = 0;
    if (count > 0)
        memcpy(intervals, context->trace->intervals, count * sizeof *intervals);
    trace_free(context);

    lua_newtable(L);
    for (size_t i = 0; i < count; i++) {
        const Interval *interval = &intervals[i];
        lua_createtable(L, 0, 5);
        lua_pushstring(L, interval->label.text);
        lua_setfield(L, -2, "name");
        lua_pushstring(L, interval->is_kernel ? "kernel" : "transfer");
        lua_setfield(L, -2, "category");
        lua_pushinteger(L, interval->queue_number);
        lua_setfield(L, -2, "queue");
        /* The moment of enqueueing is the one that both clocks saw. */
        set_number(L, "start",
                   interval->enqueued_at +
                       1e-9 * (double)(int64_t)(interval->start - interval->queued));
        set_number(L, "duration", 1e-9 * (double)(interval->end - interval->start));
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

const luaL_Reg trace_functions[] = {{"trace_start", trace_start}, {"trace_stop", trace_stop}, {0}};
