#include "runtime/command.h"

#include "base/grow.h"
#include "os/clock.h"
#include "runtime/fault_record.h"
#include "runtime/gate.h"
#include "runtime/queue.h"
#include "runtime/trace.h"
#include "runtime/wait.h"
#include "runtime/watch.h"

static Status add_gated_wait(Command *command, Task *task) {
    Context *context = command->context;
    Task **list = grow(context->gated_waits, command->gated_wait_count,
                       &context->gated_wait_capacity, sizeof(Task *));
    if (!list)
        return out_of_memory();
    context->gated_waits = list;
    list[command->gated_wait_count++] = task;
    return NULL;
}

Status command_add_wait(Command *command, Task *task) {
    Context *context = command->context;
    if (is_recording(context))
        return task->is_recorded ? NULL : add_gated_wait(command, task);
    TRY(task_check_real(task));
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
    return task->is_gated ? add_gated_wait(command, task) : NULL;
}

/* Once a queue is gated it cannot be finished, so its earlier work needs an event to wait for. */
static Status mark_work_before_gates(Queue *queue) {
    if (queue->before_gates)
        clReleaseEvent(queue->before_gates);
    queue->before_gates = NULL;
    TRY(status_of(clEnqueueMarkerWithWaitList(queue->handle, 0, NULL, &queue->before_gates),
                  "clEnqueueMarkerWithWaitList"));
    return status_of(clFlush(queue->handle), "clFlush");
}

/* Keeps the command behind what the user could not have named in its wait list. */
static Status order_after_earlier_work(Command *command) {
    Context *context = command->context;
    Queue *queue = command->queue, *default_queue = context->default_queue;
    /* One queue may wait for another's work only once that has been flushed. */
    if (command->wait_count)
        queues_flush(context, queue);
    /* The user has no event for a fill, so other queues are kept behind it here. That has to happen
     * before the default queue gets a gate, after which it cannot be waited for. */
    if (context->has_implicit_work && !default_queue->gated_count &&
        (queue != default_queue || command->gated_wait_count)) {
        TRY(wait_until_empty(context, default_queue));
        context->has_implicit_work = false;
    }
    if (command->gated_wait_count && !queue->gated_count && queue != default_queue)
        TRY(mark_work_before_gates(queue));
    return queue->blocker ? add_gated_wait(command, queue->blocker) : NULL;
}

/* A trace keeps something for every command, so a host that outruns the device must be held back.
 */
static Status limit_traced_tasks(const Command *command) {
    enum { FEW_TRACED_TASKS = 64, MOST_TRACED_TASKS = 4096 };
    Context *context = command->context;
    if (context->task_count == FEW_TRACED_TASKS) /* bursts can start once those have been seen */
        watch_retire(context);
    if (context->task_count < MOST_TRACED_TASKS || command->is_within_call || context->is_stalled)
        return NULL;
    const Task *halfway = context->tasks[context->task_count / 2];
    if (halfway->is_gated)
        return NULL;
    TRY(block_on_event(context, command->queue, halfway->event, patience_of(NO_TIMEOUT)));
    watch_retire(context);
    return NULL;
}

static bool needs_task(const Command *command) {
    return command->needs_task || command->wait_count || command->queue->gated_count;
}

static Traced as_traced(const Command *command) {
    return (Traced){.kind = command->is_kernel  ? TALLY_KERNEL
                            : command->is_fence ? TALLY_FENCE
                                                : TALLY_TRANSFER,
                    .name = command->label,
                    .bytes = command->bytes,
                    .work_items = needs_task(command) ? 0 : command->work_items,
                    .is_algorithm = command->is_internal,
                    .is_within_call = command->is_within_call};
}

Status command_open(Command *command) {
    Context *context = command->context;
    if (context->trace)
        TRY(limit_traced_tasks(command));
    TRY(order_after_earlier_work(command));
    command->queue->may_run_long |= command->is_kernel || command->wait_count;
    if (context->trace
            ? !trace_admit(context->trace, command->queue, as_traced(command), &command->tally)
            : !needs_task(command))
        return NULL;

    if (command->needs_task || command->gated_wait_count)
        TRY(status_minding_loss(context, fault_record_fetch(context)));
    TRY(watch_make_room(context));
    Task *task = command->task = task_new();
    if (task && command->gated_wait_count)
        task->behind = malloc(command->gated_wait_count * sizeof(Task *));
    if (!task || (command->gated_wait_count && !task->behind)) {
        command_cancel(command);
        return out_of_memory();
    }
    if (context->trace)
        task->enqueued_at = monotonic_seconds();
    return NULL;
}

void command_cancel(Command *command) {
    if (command->task)
        task_drop(command->task);
    command->task = NULL;
}

static void put_behind_gates(const Command *command, Task *task) {
    for (; task->behind_count < command->gated_wait_count; task->behind_count++) {
        Task *earlier = task->behind[task->behind_count] =
            command->context->gated_waits[task->behind_count];
        earlier->references++;
    }
    task->is_gated = true;
    task->queue = command->queue;
    task->queue->gated_count++;
    if (!queue_is_out_of_order(task->queue))
        task->queue->blocker = task;
}

Status command_close(Command *command, cl_int code, const char *call) {
    if (code != CL_SUCCESS)
        command_cancel(command);
    Task *task = command->task;
    if (code == CL_SUCCESS && command->tally)
        trace_count(command->context->trace, command->queue, as_traced(command), command->tally,
                    task);
    if (!task)
        return code == CL_SUCCESS ? NULL
                                  : status_minding_loss(command->context, status_of(code, call));

    memcpy(task->label.text, command->label, length_within(command->label, sizeof(Label) - 1));
    task->is_kernel = command->is_kernel;
    task->is_profiled = command->queue->properties & CL_QUEUE_PROFILING_ENABLE;
    task->queue_number = command->queue->number;
    if (command->gated_wait_count)
        put_behind_gates(command, task);
    task->held = command->held;
    if (task->held) {
        task->held->references++;
        task->held->transfers++;
    }
    watch_add(command->context, task);
    return NULL;
}

cl_int command_enqueue_nothing(Command *command) {
    cl_command_queue queue = command->queue->handle;
    if (!queue_is_out_of_order(command->queue))
        return clEnqueueMarkerWithWaitList(queue, command->wait_count, command->wait_list,
                                           command_event(command));
    /* NVIDIA starts commands in order, so nothing new would get past the gated work. */
    if (command->queue->gated_count && !command->wait_count && !command->gated_wait_count) {
        cl_event *event = command_event(command);
        cl_int code = event ? clRetainEvent(command->queue->before_gates) : CL_SUCCESS;
        if (event && code == CL_SUCCESS)
            *event = command->queue->before_gates;
        return code;
    }
    /* A marker with no list waits for everything in the queue, and on PoCL any marker does. */
    static const cl_int zero = 0;
    cl_int code;
    cl_mem unseen = clCreateBuffer(command->context->handle, 0, sizeof zero, NULL, &code);
    if (code != CL_SUCCESS)
        return code;
    code = clEnqueueFillBuffer(queue, unseen, &zero, sizeof zero, 0, sizeof zero,
                               command->wait_count, command->wait_list, command_event(command));
    clReleaseMemObject(unseen);
    return code;
}

Status command_open_blocking(Command *command) {
    TRY(gates_check_none(command->queue->gated_count));
    if (blocking_call_may_hang(command->context, command->queue))
        TRY(wait_until_empty(command->context, command->queue));
    return command_open(command);
}

Status command_close_blocking(Command *command, cl_int code, const char *call) {
    command_close(command, code, call);
    if (command->context->trace && command->task)
        trace_count_wait(command->context->trace, command->task->enqueued_at);
    command->context->has_implicit_work = true; /* a write may have only copied its data so far */
    TRY(watch_report(command->context));
    return status_after_wait(command->context, command->queue, code, call);
}

Status command_submit_fence(Command *command, bool is_barrier) {
    Context *context = command->context;
    Queue *queue = command->queue;
    bool waits_for_all = command->wait_count == 0 && queue_is_out_of_order(queue);
    for (size_t i = 0; waits_for_all && i < context->task_count; i++)
        if (context->tasks[i]->is_gated && context->tasks[i]->queue == queue)
            TRY(add_gated_wait(command, context->tasks[i]));
    command->is_fence = true;
    TRY(command_open(command));
    cl_int code = (is_barrier ? clEnqueueBarrierWithWaitList : clEnqueueMarkerWithWaitList)(
        queue->handle, command->wait_count, command->wait_list, command_event(command));
    TRY(command_close(command, code,
                      is_barrier ? "clEnqueueBarrierWithWaitList" : "clEnqueueMarkerWithWaitList"));
    if (is_barrier && command->gated_wait_count)
        queue->blocker = command->task;
    return NULL;
}

Status command_open_foreign(Command *command) {
    TRY(command_admit_foreign(command->context, command->label));
    if (!command->context->trace)
        return NULL;
    command->is_kernel = true;
    TRY(command_open(command));
    cl_int code =
        clEnqueueMarkerWithWaitList(command->queue->handle, 0, NULL, &command->task->first_event);
    return code == CL_SUCCESS ? NULL : command_close(command, code, "clEnqueueMarkerWithWaitList");
}

Status command_close_foreign(Command *command) {
    if (!command->task)
        return NULL;
    cl_int code =
        clEnqueueMarkerWithWaitList(command->queue->handle, 0, NULL, command_event(command));
    return command_close(command, code, "clEnqueueMarkerWithWaitList");
}

Status command_admit_foreign(Context *context, const char *name) {
    Queue *queue = context->default_queue;
    TRY(gates_check_none(queue->gated_count)); /* the library may wait for the queue */
    snprintf(queue->last_kernel.text, sizeof(Label), "%s", name);
    context->last_kernel = queue->last_kernel;
    context->has_implicit_work = queue->may_run_long = true;
    return NULL;
}
