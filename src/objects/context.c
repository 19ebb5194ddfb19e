#include "objects/context.h"

#include "base/scratch.h"
#include "objects/memory.h"
#include "objects/queue.h"
#include "objects/spares.h"
#include "objects/task.h"
#include "objects/trace.h"

void *member_new(lua_State *L, int parent, const Class *class, size_t size, int user_values) {
    void *member = object_new(L, class, size, 1 + user_values);
    if (object_test(L, parent, &context_class))
        lua_pushvalue(L, parent);
    else
        lua_getiuservalue(L, parent, 1);
    lua_setiuservalue(L, -2, 1);
    return member;
}

void member_adopt(Member *member, Context *context) {
    context->references++;
    member->context = context;
    member->object.alive = true;
}

void member_use(lua_State *L, const Member *member, const Context *context, const char *what) {
    object_use(L, &member->object, what);
    if (member->context != context)
        fail_code(L, CL_INVALID_CONTEXT, NULL, "%s: the %s belongs to another context", what,
                  member->object.class->name);
}

Context *context_of(lua_State *L, int index, const Class *class) {
    const Member *member = object_live(L, index, class, NULL);
    return member->context;
}

void context_drain(Context *context) {
    for (Queue *queue = context->queues; queue; queue = queue->next)
        if (!queue->gates)
            clFinish(queue->handle);
    tasks_retire(context);
}

/* No gate is left by now: each user event holds a reference until it is finished. */
static void context_destroy(Context *context) {
    context_drain(context);
    tasks_forget(context);
    trace_free(context);
    while (context->queues)
        queue_destroy(context, context->queues);
    shared_memory_sweep(context);
    spares_free(context);
    for (size_t i = 0; i < COUNT_OF(context->samplers); i++)
        if (context->samplers[i])
            clReleaseSampler(context->samplers[i]);
    if (context->side_queue)
        clReleaseCommandQueue(context->side_queue);
    if (context->handle)
        clReleaseContext(context->handle);
    free(context->wait_list);
    free(context);
}

void context_drop(Context *context) {
    if (--context->references == 0)
        context_destroy(context);
}

const Device *context_device(lua_State *L, const Context *context, cl_device_id id) {
    for (cl_uint i = 0; i < context->device_count; i++)
        if (context->devices[i].id == id)
            return &context->devices[i];
    Device stranger;
    device_measure(L, id, &stranger);
    fail_code(L, CL_INVALID_DEVICE, NULL, "%s is not one of the context's devices",
              stranger.name.text);
}

cl_command_queue context_side_queue(Context *context, cl_int *code) {
    *code = CL_SUCCESS;
    if (!context->side_queue)
        context->side_queue =
            clCreateCommandQueue(context->handle, context->default_queue->device->id, 0, code);
    return context->side_queue;
}

/* Pushes a live object with no handle yet; if the caller fails, the collector undoes it. */
static Context *push_context(lua_State *L, const cl_device_id *ids, cl_uint count) {
    process_enter_driver(L);
    Member *self = object_new(L, &context_class, sizeof *self, 1);
    Context *context = calloc(1, sizeof *context + count * sizeof(Device));
    if (!context)
        fail_out_of_memory(L);
    member_adopt(self, context);
    context->state = state_get(L);
    context->device_count = count;
    for (cl_uint i = 0; i < count; i++)
        device_measure(L, ids[i], &context->devices[i]);
    return context;
}

/* new_context(devices): they are distinct and of one platform. */
static int new_context(lua_State *L) {
    cl_uint count;
    const cl_device_id *ids = device_check_list(L, 1, &count);
    Context *context = push_context(L, ids, count);

    cl_platform_id platform;
    cl_int code =
        clGetDeviceInfo(ids[0], CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
    check_call(L, code, "clGetDeviceInfo");
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    context->handle = clCreateContext(properties, count, ids, NULL, NULL, &code);
    check_call(L, code, "clCreateContext");
    context->default_queue = queue_create(L, context, &context->devices[0], 0);
    return 1;
}

void context_push_foreign(lua_State *L, cl_context handle, cl_command_queue queue) {
    process_enter_driver(L);
    size_t size;
    check_call(L, clGetContextInfo(handle, CL_CONTEXT_DEVICES, 0, NULL, &size), "clGetContextInfo");
    cl_device_id *ids = lua_newuserdatauv(L, size, 0);
    check_call(L, clGetContextInfo(handle, CL_CONTEXT_DEVICES, size, ids, NULL),
               "clGetContextInfo");
    Context *context = push_context(L, ids, (cl_uint)(size / sizeof(cl_device_id)));
    lua_remove(L, -2);

    check_call(L, clRetainContext(handle), "clRetainContext");
    context->handle = handle;
    context->default_queue =
        queue ? queue_borrow(L, context, queue) : queue_create(L, context, &context->devices[0], 0);
    if (queue_is_out_of_order(context->default_queue))
        fail(L, "argument", "a context's default queue must be in order");
}

void member_release(Object *object) {
    context_drop(((Member *)object)->context);
}

static int context_finish(lua_State *L) {
    Context *context = context_of(L, 1, &context_class);
    for (const Queue *queue = context->queues; queue; queue = queue->next)
        check_no_gates(L, queue->gates);
    for (Queue *queue = context->queues; queue; queue = queue->next)
        queue_check(L, queue, clFinish(queue->handle), "clFinish");
    tasks_report(L, context);
    return 0;
}

static int context_trim(lua_State *L) {
    spares_free(context_of(L, 1, &context_class));
    return 0;
}

static int get_devices(lua_State *L) {
    cl_uint count = context_of(L, 1, &context_class)->device_count;
    cl_device_id *ids = scratch_push(L, count * sizeof(cl_device_id));
    const Context *context = context_of(L, 1, &context_class);
    for (cl_uint i = 0; i < count; i++)
        ids[i] = context->devices[i].id;
    device_push_list(L, ids, count);
    return 1;
}

static int get_device(lua_State *L) {
    info_push_object(L, &device_class, context_of(L, 1, &context_class)->default_queue->device->id);
    return 1;
}

/* The object comes and goes; the queue itself lasts as long as the context. */
static int get_queue(lua_State *L) {
    lua_getiuservalue(L, 1, 1);
    const Object *queue = object_any(L, -1);
    if (!queue || !queue->alive) {
        queue_push_default(L, 1);
        lua_pushvalue(L, -1);
        lua_setiuservalue(L, 1, 1);
    }
    return 1;
}

const Class context_class = {
    .name = "context",
    .methods = (const luaL_Reg[]){{"finish", context_finish}, {"trim", context_trim}, {0}},
    .fields =
        (const luaL_Reg[]){
            {"device", get_device}, {"devices", get_devices}, {"queue", get_queue}, {0}},
    .release = member_release,
};

const luaL_Reg context_functions[] = {{"new_context", new_context}, {0}};
