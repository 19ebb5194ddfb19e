#include "objects/queue.h"

#include "objects/command.h"
#include "objects/trace.h"

/* Takes over one reference to `handle`. */
static Queue *queue_attach(lua_State *L, Context *context, cl_command_queue handle,
                           const Device *device, cl_command_queue_properties properties) {
    Queue *queue = malloc(sizeof *queue);
    if (!queue) {
        clReleaseCommandQueue(handle);
        fail_out_of_memory(L);
    }
    *queue = (Queue){.next = context->queues,
                     .handle = handle,
                     .device = device,
                     .properties = properties,
                     .number = context->queues_made++};
    context->queues = queue;
    exit_duty_add(&queue->duty, handle, NULL);
    if (context->trace)
        trace_follow(L, context, queue);
    return queue;
}

Queue *queue_create(lua_State *L, Context *context, const Device *device,
                    cl_command_queue_properties properties) {
    cl_int code;
    cl_command_queue handle = clCreateCommandQueue(context->handle, device->id, properties, &code);
    if (code == CL_INVALID_QUEUE_PROPERTIES)
        fail_code(L, code, "clCreateCommandQueue", "%s has no out-of-order queues",
                  device->name.text);
    check_call(L, code, "clCreateCommandQueue");
    return queue_attach(L, context, handle, device, properties);
}

static void query(lua_State *L, cl_command_queue handle, cl_uint what, size_t size, void *value) {
    check_call(L, clGetCommandQueueInfo(handle, what, size, value, NULL), "clGetCommandQueueInfo");
}

Queue *queue_borrow(lua_State *L, Context *context, cl_command_queue handle) {
    cl_context owner;
    cl_device_id id;
    cl_command_queue_properties properties;
    query(L, handle, CL_QUEUE_CONTEXT, sizeof(cl_context), &owner);
    query(L, handle, CL_QUEUE_DEVICE, sizeof(cl_device_id), &id);
    query(L, handle, CL_QUEUE_PROPERTIES, sizeof properties, &properties);
    if (owner != context->handle)
        fail_code(L, CL_INVALID_CONTEXT, NULL, "the queue belongs to another context");
    const Device *device = context_device(L, context, id);
    check_call(L, clRetainCommandQueue(handle), "clRetainCommandQueue");
    return queue_attach(L, context, handle, device, properties);
}

void queue_destroy(Context *context, Queue *queue) {
    Queue **link = &context->queues;
    while (*link != queue)
        link = &(*link)->next;
    *link = queue->next;
    trace_unfollow(queue);
    clFinish(queue->handle);
    exit_duty_remove(&queue->duty);
    clReleaseCommandQueue(queue->handle);
    free(queue);
}

void queues_sweep(Context *context) {
    for (Queue *queue = context->queues, *next; queue; queue = next) {
        next = queue->next;
        if (queue->released && !queue->gates)
            queue_destroy(context, queue);
    }
}

static void queue_release(Object *object) {
    QueueObject *self = (QueueObject *)object;
    Context *context = self->member.context;
    self->queue->released = self->queue != context->default_queue;
    queues_sweep(context);
    context_drop(context);
}

static QueueObject *push_queue(lua_State *L, int context, Context **owner) {
    QueueObject *self = member_new(L, context, &queue_class, sizeof *self, 0);
    *owner = context_of(L, context, &context_class);
    return self;
}

void queue_push_default(lua_State *L, int context) {
    Context *owner;
    QueueObject *self = push_queue(L, context, &owner);
    self->queue = owner->default_queue;
    member_adopt(&self->member, owner);
}

void queue_push_foreign(lua_State *L, int context, cl_command_queue handle) {
    Context *owner;
    QueueObject *self = push_queue(L, context, &owner);
    self->queue = queue_borrow(L, owner, handle);
    member_adopt(&self->member, owner);
}

static int new_queue(lua_State *L) {
    object_check(L, 1, &context_class, NULL);
    lua_settop(L, 2);
    options_check(L, 2, (const char *const[]){"device", "profiling", "out_of_order", NULL});
    cl_device_id id = option_push(L, 2, "device") ? device_check(L, -1) : NULL;
    cl_command_queue_properties properties = 0;
    if (option_flag(L, 2, "profiling", false))
        properties |= CL_QUEUE_PROFILING_ENABLE;
    if (option_flag(L, 2, "out_of_order", false))
        properties |= CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

    Context *context;
    QueueObject *self = push_queue(L, 1, &context);
    const Device *device = id ? context_device(L, context, id) : context->default_queue->device;
    self->queue = queue_create(L, context, device, properties);
    member_adopt(&self->member, context);
    return 1;
}

void queue_check(lua_State *L, const Queue *queue, cl_int code, const char *call) {
    if (code != CL_SUCCESS && queue->last_kernel.text[0])
        fail_code(L, code, call, "%s failed on %s; the last kernel on that queue was '%s'", call,
                  queue->device->name.text, queue->last_kernel.text);
    check_call(L, code, call);
}

void queue_finish(lua_State *L, Context *context, Queue *queue) {
    check_no_gates(L, queue->gates);
    cl_int code = clFinish(queue->handle);
    tasks_report(L, context);
    queue_check(L, queue, code, "clFinish");
}

static QueueObject *live_queue(lua_State *L) {
    return object_live(L, 1, &queue_class, NULL);
}

static int finish(lua_State *L) {
    QueueObject *self = live_queue(L);
    queue_finish(L, self->member.context, self->queue);
    return 0;
}

static int flush(lua_State *L) {
    check_call(L, queue_flush(live_queue(L)->queue), "clFlush");
    return 0;
}

static int enqueue_fence(lua_State *L, bool barrier) {
    object_check(L, 1, &queue_class, NULL);
    lua_settop(L, 2);
    if (lua_istable(L, 2) && lua_rawlen(L, 2) == 0) {
        options_check(L, 2, (const char *const[]){"wait", NULL});
        option_push(L, 2, "wait");
        lua_replace(L, 2);
    }
    Command command = {
        .event = event_push(L, 1), .wait = 2, .label = barrier ? "barrier" : "marker"};
    QueueObject *self = live_queue(L);
    Queue *queue = self->queue;
    command_open(L, &command, self->member.context, queue);
    if (command.wait_count == 0)
        command.gates = queue->gates;
    cl_int code = (barrier ? clEnqueueBarrierWithWaitList : clEnqueueMarkerWithWaitList)(
        queue->handle, command.wait_count, command.wait_list, command_event(&command));
    command_close(L, &command, code,
                  barrier ? "clEnqueueBarrierWithWaitList" : "clEnqueueMarkerWithWaitList");
    if (barrier)
        queue->inherited |= command.gates;
    return 1;
}

static int marker(lua_State *L) {
    return enqueue_fence(L, false);
}

static int barrier(lua_State *L) {
    return enqueue_fence(L, true);
}

static int get_device(lua_State *L) {
    info_push_object(L, &device_class, live_queue(L)->queue->device->id);
    return 1;
}

static int get_profiling(lua_State *L) {
    lua_pushboolean(L, (live_queue(L)->queue->properties & CL_QUEUE_PROFILING_ENABLE) != 0);
    return 1;
}

static int get_out_of_order(lua_State *L) {
    lua_pushboolean(L, queue_is_out_of_order(live_queue(L)->queue));
    return 1;
}

const Class queue_class = {
    .name = "queue",
    .methods =
        (const luaL_Reg[]){
            {"finish", finish}, {"flush", flush}, {"marker", marker}, {"barrier", barrier}, {0}},
    .fields = (const luaL_Reg[]){{"context", object_get_owner},
                                 {"device", get_device},
                                 {"profiling", get_profiling},
                                 {"out_of_order", get_out_of_order},
                                 {0}},
    .release = queue_release,
};

const luaL_Reg queue_context_methods[] = {{"new_queue", new_queue}, {0}};
