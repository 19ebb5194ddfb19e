#include "bind/context.h"

#include "bind/buffer.h"
#include "bind/device.h"
#include "bind/event.h"
#include "bind/host.h"
#include "bind/image.h"
#include "bind/pipeline.h"
#include "bind/queue.h"
#include "bind/sampler.h"
#include "bind/submit.h"
#include "marshal/hooks.h"
#include "marshal/scratch.h"
#include "marshal/state.h"
#include "runtime/allocate.h"
#include "runtime/context.h"
#include "runtime/owner.h"
#include "runtime/wait.h"
#include "runtime/watch.h"

/* User values. As in every member, the first is the context's object, here the object itself. */
enum { CONTEXT_SELF = 1, CONTEXT_QUEUE };

static Quirks read_quirks(lua_State *L, cl_device_id id) {
    hook_push(L, HOOK_QUIRKS_OF);
    info_push_object(L, &device_class, id);
    lua_call(L, 1, 1);
    int table = lua_gettop(L);
#define FLAG(name) .name = option_flag(L, table, #name, false)
    Quirks quirks = {FLAG(runs_elsewhere),        FLAG(release_waits_for_kernels),
                     FLAG(stages_writes_slowly),  FLAG(finish_skips_flushed_work),
                     FLAG(flush_runs_the_queue),  FLAG(ignores_slice_offsets),
                     FLAG(waits_for_lost_server), FLAG(fills_count_in_31_bits),
                     FLAG(times_launches_slowly)};
#undef FLAG
    lua_pop(L, 1);
    return quirks;
}

/* Pushes a live object with no handle yet; if the caller fails, the collector undoes it. */
static Context *push_context(lua_State *L, const cl_device_id *ids, cl_uint device_count) {
    Member *self = object_new(L, &context_class, sizeof *self, CONTEXT_QUEUE);
    lua_pushvalue(L, -1);
    lua_setiuservalue(L, -2, CONTEXT_SELF);
    Owner *owner = &state_get(L)->owner;
    owner_sweep(owner);
    Context *context = context_new(device_count, owner);
    if (!context)
        raise_failure(L, out_of_memory());
    member_adopt(self, context);
    for (cl_uint i = 0; i < device_count; i++)
        context->devices[i].quirks = read_quirks(L, ids[i]);
    return context;
}

/* The options at `options`, which may be nil, go before the variable. */
static void check_if_wanted(lua_State *L, Context *context, int options) {
    const char *variable = getenv("CLBUILD_CHECK");
    bool by_default = variable && *variable && strcmp(variable, "0") != 0;
    bool asks_for_nans = option_flag(L, options, "nan", false);
    if (option_flag(L, options, "checked", by_default || asks_for_nans))
        context_start_checking(
            context, option_flag(L, options, "nan", by_default && strcmp(variable, "nan") == 0));
    else if (asks_for_nans)
        fail(L, "argument", "nan = true needs a checked context, but checked is false");
}

/* new_context(devices, options): the devices are distinct and of one platform. */
static int new_context(lua_State *L) {
    lua_settop(L, 2);
    size_t memory_limit = option_size(L, 2, "memory_limit", 0, SIZE_MAX);
    check(L, process_enter_driver());
    Devices devices = device_check_list(L, 1);
    Context *context = push_context(L, devices.ids, devices.count);
    context->memory_limit = memory_limit;
    check(L, context_open(context, devices.ids));
    check_if_wanted(L, context, 2);
    return 1;
}

void context_push_borrowed(lua_State *L, cl_context handle, cl_command_queue queue) {
    size_t size;
    check_call(L, clGetContextInfo(handle, CL_CONTEXT_DEVICES, 0, NULL, &size), "clGetContextInfo");
    cl_device_id *ids = lua_newuserdatauv(L, size, 0);
    check_call(L, clGetContextInfo(handle, CL_CONTEXT_DEVICES, size, ids, NULL),
               "clGetContextInfo");
    Context *context = push_context(L, ids, (cl_uint)(size / sizeof(cl_device_id)));
    check(L, context_borrow(context, ids, handle, queue));
    lua_pushnil(L);
    check_if_wanted(L, context, lua_gettop(L));
    lua_pop(L, 1);
    lua_remove(L, -2);
}

static Context *live_context(lua_State *L) {
    const Member *self = object_live(L, 1, &context_class, NULL);
    return self->context;
}

static int new_buffer(lua_State *L) {
    live_context(L);
    return buffer_new(L);
}

static int new_host(lua_State *L) {
    live_context(L);
    return host_new(L);
}

static int new_image(lua_State *L) {
    live_context(L);
    return image_new(L);
}

static int new_sampler(lua_State *L) {
    live_context(L);
    return sampler_new(L);
}

static int new_queue(lua_State *L) {
    live_context(L);
    return queue_new(L);
}

static int new_user_event(lua_State *L) {
    live_context(L);
    return event_new(L);
}

static int record(lua_State *L) {
    live_context(L);
    return pipeline_record(L);
}

static int finish(lua_State *L) {
    Patience patience = patience_read(L, 2);
    if (!record_wait(L, live_context(L), patience))
        check(L, wait_for_context(live_context(L), patience));
    return 0;
}

static int trim(lua_State *L) {
    Context *context = live_context(L);
    watch_retire(context);
    allocate_trim(context);
    owner_sweep(context->owner);
    return 0;
}

static int clear_wakeup(lua_State *L) {
    lua_pushboolean(L, wakeup_clear(live_context(L)->wakeup));
    return 1;
}

static int get_devices(lua_State *L) {
    cl_uint count = live_context(L)->device_count;
    cl_device_id *ids = scratch_push(L, count * sizeof(cl_device_id));
    const Context *context = live_context(L);
    for (cl_uint i = 0; i < count; i++)
        ids[i] = context->devices[i].id;
    device_push_list(L, ids, count);
    return 1;
}

static int get_checked(lua_State *L) {
    lua_pushboolean(L, live_context(L)->checking != CHECKING_OFF);
    return 1;
}

static int get_fd(lua_State *L) {
    int descriptor, error = wakeup_descriptor(live_context(L)->wakeup, &descriptor);
    if (error)
        fail(L, "limit", "cannot open the context's descriptor: %s", strerror(error));
    lua_pushinteger(L, descriptor);
    return 1;
}

static int get_nan(lua_State *L) {
    lua_pushboolean(L, live_context(L)->seeks_nans);
    return 1;
}

static int get_memory_used(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)live_context(L)->memory_used);
    return 1;
}

static int get_memory_limit(lua_State *L) {
    size_t limit = live_context(L)->memory_limit;
    if (limit == SIZE_MAX)
        lua_pushnil(L);
    else
        lua_pushinteger(L, (lua_Integer)limit);
    return 1;
}

static int get_device(lua_State *L) {
    info_push_object(L, &device_class, live_context(L)->default_queue->device->id);
    return 1;
}

/* The object comes and goes; the queue itself lasts as long as the context. */
static int get_queue(lua_State *L) {
    lua_getiuservalue(L, 1, CONTEXT_QUEUE);
    const Object *queue = object_any(L, -1);
    if (!queue || !queue->alive) {
        queue_push_default(L, 1);
        lua_pushvalue(L, -1);
        lua_setiuservalue(L, 1, CONTEXT_QUEUE);
    }
    return 1;
}

const Class context_class = {
    .name = "context",
    .methods = (const luaL_Reg[]){{"buffer", new_buffer},
                                  {"host", new_host},
                                  {"image", new_image},
                                  {"sampler", new_sampler},
                                  {"new_queue", new_queue},
                                  {"user_event", new_user_event},
                                  {"record", record},
                                  {"finish", finish},
                                  {"poll", clear_wakeup},
                                  {"trim", trim},
                                  {0}},
    .fields = (const luaL_Reg[]){{"device", get_device},
                                 {"devices", get_devices},
                                 {"queue", get_queue},
                                 {"checked", get_checked},
                                 {"nan", get_nan},
                                 {"memory_used", get_memory_used},
                                 {"memory_limit", get_memory_limit},
                                 {"fd", get_fd},
                                 {"image_formats", image_list_formats},
                                 {0}},
    .release = member_release,
};

/* note_debug_hook(thread): its hook is debug.sethook's, which a wait must not take for Ctrl-C. */
static int note_debug_hook(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTHREAD);
    state_get(L)->interpreter.debug_hook = lua_gethook(lua_tothread(L, 1));
    return 0;
}

const luaL_Reg context_functions[] = {
    {"new_context", new_context}, {"note_debug_hook", note_debug_hook}, {0}};
