#include "runtime/gate.h"

#include "runtime/queue.h"
#include "runtime/task.h"

Status gate_new(Context *context, Task **gate) {
    Task *task = task_new();
    if (!task)
        return out_of_memory();
    cl_int code;
    task->event = clCreateUserEvent(context->handle, &code);
    if (code != CL_SUCCESS) {
        task_drop(task);
        return failure_code(code, "clCreateUserEvent", "cannot make a user event");
    }
    int bit = 0;
    while (bit < GATE_COUNT - 1 && context->gate_holders[bit] > 0)
        bit++;
    context->gate_holders[bit]++;
    task->gates = (Gates)1 << bit;
    task->label = (Label){"user event"};
    task->is_user_event = true;
    exit_duty_add(&task->duty, NULL, task->event);
    *gate = task;
    return NULL;
}

Status gate_open(Context *context, Task *gate, bool failed) {
    TRY(status_of(clSetUserEventStatus(gate->event, failed ? USER_EVENT_FAILED : CL_COMPLETE),
                  "clSetUserEventStatus"));
    exit_duty_remove(&gate->duty);
    Gates opened = gate->gates;
    gate->gates = 0;
    gate->abandoned = failed;

    int bit = 0;
    while (opened >> bit != 1)
        bit++;
    Gates still_shut = --context->gate_holders[bit] > 0 ? ~(Gates)0 : ~opened;
    for (size_t i = 0; i < context->task_count; i++) {
        Task *task = context->tasks[i];
        task->abandoned |= failed && (task->gates & opened);
        task->gates &= still_shut;
    }
    for (Queue *queue = context->queues; queue; queue = queue->next) {
        queue->gates &= still_shut;
        queue->inherited &= still_shut;
    }
    queues_flush(context, NULL);
    queues_sweep(context);
    return NULL;
}

Status gates_check_none(Gates gates) {
    if (!gates)
        return NULL;
    return failure("state",
                   "this would wait forever, for work behind an unfinished user event; call its "
                   ":complete() or :fail() first, or use :await() in a coroutine");
}
