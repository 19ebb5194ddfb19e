#include "objects/command.h"

#include "base/scratch.h"
#include "base/system.h"
#include "objects/memory.h"

static void add_wait(lua_State *L, Command *command, int index) {
    Context *context = command->context;
    const Event *event = object_check(L, index, &event_class, "wait");
    member_use(L, &event->member, context, "wait");
    /* Drivers differ on a wait that has failed already: some run the command, some never do. */
    cl_int status = task_status(event->task);
    if (status < 0 && event->is_user)
        fail_code(L, status, NULL, "%s cannot wait for a failed user event", command->label);
    if (status < 0)
        fail_task(L, context, event->task, status);

    cl_event *list = array_grow(context->wait_list, command->wait_count, &context->wait_capacity,
                                sizeof(cl_event));
    if (!list)
        fail_out_of_memory(L);
    command->wait_list = context->wait_list = list;
    list[command->wait_count++] = event->task->event;
    command->gates |= event->task->gates;
}

static void read_waits(lua_State *L, Command *command) {
    if (lua_istable(L, command->wait)) {
        size_t count = check_list(L, command->wait, "wait");
        for (size_t i = 1; i <= count; i++) {
            lua_rawgeti(L, command->wait, (lua_Integer)i);
            add_wait(L, command, -1);
            lua_pop(L, 1);
        }
    } else if (!lua_isnil(L, command->wait)) {
        add_wait(L, command, command->wait);
    }
    /* One queue may wait for another's work only once that has been flushed. */
    for (Queue *queue = command->context->queues; queue && command->wait_count; queue = queue->next)
        if (queue != command->queue)
            queue_flush(queue);
}

/* Lua has no event for a fill, so other queues are kept behind it here. That has to happen
 * before the default queue gets a gate, after which it cannot be waited for. */
static void wait_for_implicit_work(lua_State *L, Context *context) {
    const Queue *queue = context->default_queue;
    if (queue->gates)
        return;
    queue_check(L, queue, clFinish(queue->handle), "clFinish");
    context->has_implicit_work = false;
}

void command_open(lua_State *L, Command *command, Context *context, Queue *queue) {
    command->context = context;
    command->queue = queue;
    command->gates = queue->inherited;
    if (command->wait)
        read_waits(L, command);
    if (context->has_implicit_work && (queue != context->default_queue || command->gates))
        wait_for_implicit_work(L, context);
    if (command->event || command->watched || command->wait_count || command->gates ||
        context->trace)
        command->task = task_prepare(L, context);
    if (context->trace)
        command->task->enqueued_at = monotonic_seconds();
}

bool command_commit(Command *command, cl_int code) {
    Task *task = command->task;
    Queue *queue = command->queue;
    if (task && code != CL_SUCCESS)
        task_drop(task);
    if (!task || code != CL_SUCCESS)
        return code == CL_SUCCESS;

    queue->gates |= command->gates;
    if (!queue_is_out_of_order(queue))
        queue->inherited |= command->gates;
    memcpy(task->label.text, command->label, strnlen(command->label, sizeof(Label) - 1));
    task->is_kernel = command->is_kernel;
    task->queue_number = queue->number;
    task->gates = command->gates;
    task->held = command->held;
    if (task->held) {
        task->held->references++;
        task->held->transfers++;
    }
    task_watch(command->context, task);
    if (command->event) {
        task->references++;
        command->event->task = task;
        command->event->profiled = queue->properties & CL_QUEUE_PROFILING_ENABLE;
        member_adopt(&command->event->member, command->context);
    }
    return true;
}

void command_close(lua_State *L, Command *command, cl_int code, const char *call) {
    if (!command_commit(command, code))
        check_call(L, code, call);
}

void command_open_blocking(lua_State *L, Command *command, Context *context) {
    check_no_gates(L, context->default_queue->gates);
    command_open(L, command, context, context->default_queue);
}

void command_close_blocking(lua_State *L, Command *command, cl_int code, const char *call) {
    command_commit(command, code);
    command->context->has_implicit_work = true; /* a write may have only copied its data so far */
    tasks_report(L, command->context);
    queue_check(L, command->queue, code, call);
}
