#include "runtime/wait.h"

#include "runtime/gate.h"
#include "runtime/memory.h"
#include "runtime/watch.h"

Status status_after_wait(const Queue *queue, cl_int code, const char *call) {
    if (code != CL_SUCCESS && queue->last_kernel.text[0])
        return failure_code(code, call, "%s failed on %s; the last kernel on that queue was '%s'",
                            call, queue->device->name.text, queue->last_kernel.text);
    return status_of(code, call);
}

Status wait_for_task(Context *context, Task *task) {
    TRY(gates_check_none(task->gates));
    cl_int code = clWaitForEvents(1, &task->event);
    cl_int state = task_state(task);
    if (state < 0)
        return watch_report_task(context, task, state);
    TRY(watch_report(context));
    return status_of(code, "clWaitForEvents");
}

Status wait_for_queue(Context *context, Queue *queue) {
    TRY(gates_check_none(queue->gates));
    cl_int code = clFinish(queue->handle);
    TRY(watch_report(context));
    return status_after_wait(queue, code, "clFinish");
}

Status wait_for_context(Context *context) {
    for (const Queue *queue = context->queues; queue; queue = queue->next)
        TRY(gates_check_none(queue->gates));
    for (const Queue *queue = context->queues; queue; queue = queue->next)
        TRY(status_after_wait(queue, clFinish(queue->handle), "clFinish"));
    return watch_report(context);
}

void wait_for_transfers(Context *context, const Memory *memory) {
    for (size_t i = 0; i < context->task_count; i++) {
        Task *task = context->tasks[i];
        if (task->held == memory && !task->gates)
            clWaitForEvents(1, &task->event);
    }
    watch_retire(context);
}

Status wait_for_other_queues(Context *context, Memory *memory, bool writes) {
    TRY(memory_check_unmapped(memory, writes));
    if (!memory->used_by_other_queue)
        return NULL;
    bool some_work_remains = false;
    for (const Queue *queue = context->queues; queue; queue = queue->next) {
        if (queue->gates)
            some_work_remains = true;
        else if (queue != context->default_queue)
            TRY(status_after_wait(queue, clFinish(queue->handle), "clFinish"));
    }
    memory->used_by_other_queue = some_work_remains;
    return NULL;
}

void wait_quietly(Context *context) {
    for (const Queue *queue = context->queues; queue; queue = queue->next)
        if (!queue->gates)
            clFinish(queue->handle);
    watch_retire(context);
}
