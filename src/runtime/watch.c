#include "runtime/watch.h"

#include "base/grow.h"
#include "runtime/memory.h"
#include "runtime/trace.h"

Status watch_make_room(Context *context) {
    if (context->task_count < context->task_capacity)
        return NULL;
    /* Grown whenever a sweep leaves it half full, so that sweeps cost a constant per task. */
    watch_retire(context);
    Task **tasks =
        grow(context->tasks, 2 * context->task_count, &context->task_capacity, sizeof(Task *));
    if (!tasks)
        return out_of_memory();
    context->tasks = tasks;
    return NULL;
}

void watch_add(Context *context, Task *task) {
    context->tasks[context->task_count++] = task;
}

static void retire(Context *context, Task *task, cl_int state) {
    if (state < 0) {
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

void watch_retire(Context *context) {
    size_t kept = 0;
    for (size_t i = 0; i < context->task_count; i++) {
        Task *task = context->tasks[i];
        cl_int state = task->gates ? CL_QUEUED : task_state(task);
        /* The query itself may be what failed, so be sure before host memory goes. */
        if (state < 0 && task->held)
            clWaitForEvents(1, &task->event);
        if (state > CL_COMPLETE)
            context->tasks[kept++] = task;
        else
            retire(context, task, state);
    }
    context->task_count = kept;
}

Status watch_report_task(Context *context, Task *task, cl_int state) {
    Phrase subject = phrase(task->is_kernel ? "kernel '%s'" : "the %s", task->label.text);
    bool abandoned = task->abandoned;
    task->reported = true;
    if (context->failure == task) {
        context->failure = NULL;
        task_drop(task);
    }
    if (abandoned)
        return failure_code(state, NULL, "%s was abandoned because of a failed user event",
                            subject.text);
    return failure_code(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, NULL,
                        "%s failed on the device with status %d", subject.text, state);
}

Status watch_report(Context *context) {
    watch_retire(context);
    Task *failed = context->failure;
    return failed ? watch_report_task(context, failed, task_state(failed)) : NULL;
}

void watch_end(Context *context) {
    for (size_t i = 0; i < context->task_count; i++) {
        clWaitForEvents(1, &context->tasks[i]->event);
        retire(context, context->tasks[i], CL_COMPLETE);
    }
    if (context->failure)
        task_drop(context->failure);
    free(context->tasks);
}
