#include "runtime/command.h"

#include "base/grow.h"
#include "os/clock.h"
#include "runtime/gate.h"
#include "runtime/queue.h"
#include "runtime/wait.h"
#include "runtime/watch.h"

Status command_add_wait(Command *command, Task *task) {
    Context *context = command->context;
    /* Drivers differ on a wait that has failed already: some run the command, some never do. */
    cl_int state = task_state(task);
    if (state < 0 && task->is_user_event)
        return failure_code(state, NULL, "%s cannot wait for a failed user event", command->label);
    if (state < 0)
        return watch_report_task(context, task, state);

    cl_event *list =
        grow(context->wait_list, command->wait_count, &context->wait_capacity, sizeof(cl_event));
    if (!list)
        return out_of_memory();
    command->wait_list = context->wait_list = list;
    list[command->wait_count++] = task->event;
    command->gates |= task->gates;
    return NULL;
}

/* The user has no event for a fill, so other queues are kept behind it here. That has to happen
 * before the default queue gets a gate, after which it cannot be waited for. */
static Status wait_for_implicit_work(Context *context) {
    const Queue *queue = context->default_queue;
    if (queue->gates)
        return NULL;
    TRY(status_after_wait(queue, clFinish(queue->handle), "clFinish"));
    context->has_implicit_work = false;
    return NULL;
}

Status command_open(Command *command) {
    Context *context = command->context;
    command->gates |= command->queue->inherited;
    /* One queue may wait for another's work only once that has been flushed. */
    if (command->wait_count)
        queues_flush(context, command->queue);
    if (context->has_implicit_work && (command->queue != context->default_queue || command->gates))
        TRY(wait_for_implicit_work(context));
    if (!command->needs_task && !command->wait_count && !command->gates && !context->trace)
        return NULL;

    TRY(watch_make_room(context));
    command->task = task_new();
    if (!command->task)
        return out_of_memory();
    if (context->trace)
        command->task->enqueued_at = monotonic_seconds();
    return NULL;
}

Status command_close(Command *command, cl_int code, const char *call) {
    Task *task = command->task;
    Queue *queue = command->queue;
    if (task && code != CL_SUCCESS) {
        task_drop(task);
        command->task = NULL;
    }
    if (!command->task)
        return status_of(code, call);

    queue->gates |= command->gates;
    if (!queue_is_out_of_order(queue))
        queue->inherited |= command->gates;
    memcpy(task->label.text, command->label, strnlen(command->label, sizeof(Label) - 1));
    task->is_kernel = command->is_kernel;
    task->is_profiled = queue->properties & CL_QUEUE_PROFILING_ENABLE;
    task->queue_number = queue->number;
    task->gates = command->gates;
    task->held = command->held;
    if (task->held) {
        task->held->references++;
        task->held->transfers++;
    }
    watch_add(command->context, task);
    return NULL;
}

Status command_open_blocking(Command *command) {
    TRY(gates_check_none(command->queue->gates));
    return command_open(command);
}

Status command_close_blocking(Command *command, cl_int code, const char *call) {
    command_close(command, code, call);
    command->context->has_implicit_work = true; /* a write may have only copied its data so far */
    TRY(watch_report(command->context));
    return status_after_wait(command->queue, code, call);
}

Status command_submit_fence(Command *command, bool is_barrier) {
    Queue *queue = command->queue;
    TRY(command_open(command));
    if (command->wait_count == 0)
        command->gates = queue->gates;
    cl_int code = (is_barrier ? clEnqueueBarrierWithWaitList : clEnqueueMarkerWithWaitList)(
        queue->handle, command->wait_count, command->wait_list, command_event(command));
    TRY(command_close(command, code,
                      is_barrier ? "clEnqueueBarrierWithWaitList" : "clEnqueueMarkerWithWaitList"));
    if (is_barrier)
        queue->inherited |= command->gates;
    return NULL;
}
