#include "objects/task.h"

#include "base/scratch.h"
#include "objects/memory.h"
#include "objects/trace.h"

void task_drop(Task *task) {
    if (--task->references > 0)
        return;
    if (task->opening)
        clReleaseEvent(task->opening);
    if (task->event)
        clReleaseEvent(task->event);
    free(task);
}

static cl_int event_status(cl_event event) {
    cl_int status;
    cl_int code =
        clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return code == CL_SUCCESS ? status : code;
}

cl_int task_status(const Task *task) {
    cl_int status = event_status(task->event);
    if (status > CL_COMPLETE)
        return status;
    if (task->abandoned)
        return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    return status == CL_COMPLETE && task->opening ? event_status(task->opening) : status;
}

cl_int task_times(const Task *task, cl_ulong *start, cl_ulong *end) {
    cl_event first = task->opening ? task->opening : task->event;
    cl_int code =
        clGetEventProfilingInfo(first, CL_PROFILING_COMMAND_START, sizeof *start, start, NULL);
    if (code != CL_SUCCESS)
        return code;
    return clGetEventProfilingInfo(task->event, CL_PROFILING_COMMAND_END, sizeof *end, end, NULL);
}

_Noreturn void fail_task(lua_State *L, Context *context, Task *task, cl_int status) {
    Phrase subject = phrase(task->is_kernel ? "kernel '%s'" : "the %s", task->label.text);
    bool abandoned = task->abandoned;
    task->reported = true;
    if (context->failure == task) {
        context->failure = NULL;
        task_drop(task);
    }
    if (abandoned)
        fail_code(L, status, NULL, "%s was abandoned because of a failed user event", subject.text);
    fail_code(L, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, NULL,
              "%s failed on the device with status %d", subject.text, status);
}

Task *task_prepare(lua_State *L, Context *context) {
    /* Grown whenever a sweep leaves it half full, so that sweeps cost a constant per task. */
    if (context->task_count == context->task_capacity) {
        tasks_retire(context);
        Task **tasks = array_grow(context->tasks, 2 * context->task_count, &context->task_capacity,
                                  sizeof(Task *));
        if (!tasks)
            fail_out_of_memory(L);
        context->tasks = tasks;
    }
    Task *task = calloc(1, sizeof *task);
    if (!task)
        fail_out_of_memory(L);
    task->references = 1;
    return task;
}

void task_watch(Context *context, Task *task) {
    context->tasks[context->task_count++] = task;
}

static void retire(Context *context, Task *task, cl_int status) {
    if (status < 0) {
        context->failure_count++;
        if (!task->reported && !context->failure) {
            context->failure = task;
            task->references++;
        }
    } else if (context->trace) {
        trace_record(context->trace, task);
    }
    if (task->held) {
        task->held->transfers--;
        memory_drop(context, task->held);
        task->held = NULL;
    }
    task_drop(task);
}

void tasks_retire(Context *context) {
    size_t kept = 0;
    for (size_t i = 0; i < context->task_count; i++) {
        Task *task = context->tasks[i];
        cl_int status = task->gates ? CL_QUEUED : task_status(task);
        /* The query itself may be what failed, so be sure before host memory goes. */
        if (status < 0 && task->held)
            clWaitForEvents(1, &task->event);
        if (status > CL_COMPLETE)
            context->tasks[kept++] = task;
        else
            retire(context, task, status);
    }
    context->task_count = kept;
}

void tasks_report(lua_State *L, Context *context) {
    tasks_retire(context);
    if (context->failure)
        fail_task(L, context, context->failure, task_status(context->failure));
}

void tasks_wait_for(Context *context, const Memory *memory) {
    for (size_t i = 0; i < context->task_count; i++) {
        Task *task = context->tasks[i];
        if (task->held == memory && !task->gates)
            clWaitForEvents(1, &task->event);
    }
    tasks_retire(context);
}

void tasks_forget(Context *context) {
    for (size_t i = 0; i < context->task_count; i++) {
        clWaitForEvents(1, &context->tasks[i]->event);
        retire(context, context->tasks[i], CL_COMPLETE);
    }
    if (context->failure)
        task_drop(context->failure);
    free(context->tasks);
}

Gates gate_take(Context *context) {
    int bit = 0;
    while (bit < GATE_COUNT - 1 && context->gate_holders[bit] > 0)
        bit++;
    context->gate_holders[bit]++;
    return (Gates)1 << bit;
}

void gate_open(Context *context, Gates gate, bool failed) {
    int bit = 0;
    while (gate >> bit != 1)
        bit++;
    Gates still_shut = --context->gate_holders[bit] > 0 ? ~(Gates)0 : ~gate;
    for (size_t i = 0; i < context->task_count; i++) {
        Task *task = context->tasks[i];
        task->abandoned |= failed && (task->gates & gate);
        task->gates &= still_shut;
    }
    for (Queue *queue = context->queues; queue; queue = queue->next) {
        queue->gates &= still_shut;
        queue->inherited &= still_shut;
    }
    for (const Queue *queue = context->queues; queue; queue = queue->next)
        queue_flush(queue);
    queues_sweep(context);
}

void check_no_gates(lua_State *L, Gates gates) {
    if (gates)
        fail(L, "state",
             "this would wait forever, for work behind an unfinished user event; call its "
             ":complete() or :fail() first, or use :await() in a coroutine");
}
