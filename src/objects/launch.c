/* kernel:run and kernel:enqueue. A run with plain arguments allocates nothing, asks for no event
 * and looks nothing up by name. */
#include "objects/launch.h"

#include "objects/arguments.h"
#include "objects/command.h"
#include "objects/range.h"

enum { RANGE_INDEX = 2, FIRST_ARGUMENT };

/* Left to choose, a driver takes a group size that divides the range, which for a prime is 1.
 * From this size up, a second launch for the remainder costs less than that. */
enum { SPLIT_GROUP = 256, SMALLEST_SPLIT = 16384 };

const Fit *launch_fit(lua_State *L, const Kernel *kernel, const Device *device) {
    const Fit *fit = &kernel->fits[device - kernel->member.context->devices];
    if (!fit->is_built)
        fail_code(L, CL_INVALID_PROGRAM_EXECUTABLE, "clEnqueueNDRangeKernel",
                  "kernel '%s' was built for %s, not for %s; build it for that device, or give the "
                  "range a queue on its own",
                  kernel->name, kernel_push_text(L, "built_for"), device->name.text);
    return fit;
}

static inline void check_local_memory(lua_State *L, const Kernel *kernel, const Device *device,
                                      size_t given) {
    cl_ulong declared = kernel->fits[device - kernel->member.context->devices].local_bytes;
    if (declared + given > device->local_bytes)
        fail_code(L, CL_OUT_OF_RESOURCES, "clEnqueueNDRangeKernel",
                  "%s needs %llu bytes of local memory (%zu in arguments, %llu declared), but %s "
                  "has %llu",
                  kernel->name, (unsigned long long)declared + given, given,
                  (unsigned long long)declared, device->name.text,
                  (unsigned long long)device->local_bytes);
}

/* A kernel may follow a pointer into any shared allocation, so the driver must hear of them all. */
static void announce_shared_memory(lua_State *L, Kernel *kernel) {
    const Context *context = kernel->member.context;
    size_t count = 0;
    for (const Memory *memory = context->shared_memory; memory; memory = memory->next_shared)
        count++;
    void **addresses = malloc((count + 1) * sizeof *addresses), **next = addresses;
    if (!addresses)
        fail_out_of_memory(L);
    for (const Memory *memory = context->shared_memory; memory; memory = memory->next_shared)
        *next++ = memory->shared;
    cl_int code = count == 0 ? CL_SUCCESS
                             : clSetKernelExecInfo(kernel->handle, CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                                   count * sizeof *addresses, addresses);
    free(addresses);
    check_call(L, code, "clSetKernelExecInfo");
    kernel->shared_memory_version = context->shared_memory_version;
}

/* Some drivers tell of a failed launch only through its event. Such a failure comes from the
 * kernel's code and shows at once, so launches 1, 2, 4, 8, ... get one, anew after any failure. */
static bool is_due_to_be_watched(const Kernel *kernel) {
    return kernel->failures_seen != kernel->member.context->failure_count ||
           (kernel->launches & (kernel->launches + 1)) == 0;
}

static bool takes_its_turn_to_be_watched(Kernel *kernel) {
    bool is_due = is_due_to_be_watched(kernel);
    unsigned failures = kernel->member.context->failure_count;
    kernel->launches = kernel->failures_seen == failures ? kernel->launches + 1 : 1;
    kernel->failures_seen = failures;
    return is_due;
}

static bool is_worth_splitting(const Kernel *kernel, const Range *range, const Fit *fit) {
    return kernel->is_splittable && !range->has_group && range->dimensions == 1 &&
           range->size[0] >= SMALLEST_SPLIT && range->size[0] % SPLIT_GROUP != 0 &&
           fit->max_group >= SPLIT_GROUP && range->queue->device->max_item_sizes[0] >= SPLIT_GROUP;
}

/* The remainder runs in groups of 1, since PoCL compiles the kernel anew for each group size. */
static cl_int enqueue_split(const Kernel *kernel, const Range *range, Command *command) {
    cl_command_queue queue = range->queue->handle;
    size_t rest = range->size[0] % SPLIT_GROUP, bulk = range->size[0] - rest;
    size_t rest_offset = range->offset[0] + bulk, group = SPLIT_GROUP, one = 1;
    cl_event *opening = command->task ? &command->task->opening : NULL;
    cl_int code =
        clEnqueueNDRangeKernel(queue, kernel->handle, 1, range->has_offset ? range->offset : NULL,
                               &bulk, &group, command->wait_count, command->wait_list, opening);
    if (code != CL_SUCCESS)
        return code;
    return clEnqueueNDRangeKernel(queue, kernel->handle, 1, &rest_offset, &rest, &one,
                                  opening ? 1 : 0, opening, command_event(command));
}

static cl_int enqueue(const Kernel *kernel, const Range *range, const Fit *fit, Command *command) {
    cl_command_queue queue = range->queue->handle;
    if (range_is_empty(range))
        return clEnqueueMarkerWithWaitList(queue, command->wait_count, command->wait_list,
                                           command_event(command));
    if (is_worth_splitting(kernel, range, fit))
        return enqueue_split(kernel, range, command);
    return clEnqueueNDRangeKernel(queue, kernel->handle, range->dimensions,
                                  range->has_offset ? range->offset : NULL, range->size,
                                  range->has_group ? range->group : NULL, command->wait_count,
                                  command->wait_list, command_event(command));
}

/* Returns the driver's code. The arguments have been set. */
static cl_int try_launch(lua_State *L, Kernel *kernel, Event *event) {
    object_use(L, &kernel->member.object, NULL);
    Context *context = kernel->member.context;
    Range range;
    range_read(L, RANGE_INDEX, context, &range);
    Queue *queue = range.queue;
    const Fit *fit = launch_fit(L, kernel, queue->device);
    range_check(L, &range, kernel, fit);
    check_local_memory(L, kernel, queue->device, arguments_check(L, kernel, queue));
    if (kernel->uses_shared_memory &&
        kernel->shared_memory_version != context->shared_memory_version)
        announce_shared_memory(L, kernel);

    Command command = {
        .label = kernel->name, .event = event, .wait = range.wait, .is_kernel = true};
    if (range_is_empty(&range) && !event && !range.wait)
        return CL_SUCCESS;
    command.watched = !range_is_empty(&range) && takes_its_turn_to_be_watched(kernel);
    command_open(L, &command, context, queue);
    cl_int code = enqueue(kernel, &range, fit, &command);
    command_commit(&command, code);
    queue->last_kernel = kernel->label;
    return code;
}

/* Whether try_launch would come down to one call, with no event: a plain count of work items on
 * the default queue, with nothing to wait for, watch, trace or split. */
static bool is_ordinary(const Kernel *kernel, lua_Integer items) {
    const Context *context = kernel->member.context;
    const Queue *queue = context->default_queue;
    const Fit *fit = &kernel->fits[queue->device - context->devices];
    return items > 0 && items <= INT32_MAX &&
           (items < SMALLEST_SPLIT || items % SPLIT_GROUP == 0) && fit->is_built &&
           !fit->required_group[0] && !kernel->uses_shared_memory && !queue->inherited &&
           !context->trace && !is_due_to_be_watched(kernel);
}

static cl_int launch_ordinary(lua_State *L, Kernel *kernel, size_t items) {
    Queue *queue = kernel->member.context->default_queue;
    check_local_memory(L, kernel, queue->device, arguments_check(L, kernel, queue));
    kernel->launches++;
    queue->last_kernel = kernel->label;
    return clEnqueueNDRangeKernel(queue->handle, kernel->handle, 1, NULL, &items, NULL, 0, NULL,
                                  NULL);
}

static _Noreturn void fail_launch(lua_State *L, const Kernel *kernel, cl_int code) {
    bool may_be_group = code == CL_INVALID_WORK_GROUP_SIZE || code == CL_OUT_OF_RESOURCES;
    fail_code(L, code, "clEnqueueNDRangeKernel", "cannot launch kernel '%s'%s", kernel->name,
              may_be_group
                  ? "\nhint: kernel:limits().max_group_size is a group size that is sure to fit"
                  : "");
}

static int launch(lua_State *L, bool wants_event) {
    Kernel *kernel = object_live(L, 1, &kernel_class, NULL);
    int range_type = lua_type(L, RANGE_INDEX), top = lua_gettop(L);
    if (range_type == LUA_TNONE || range_type == LUA_TUSERDATA)
        fail(
            L, "argument",
            "the range comes first, then the arguments of %s: expected a number or a table, got %s",
            kernel->name, describe(L, RANGE_INDEX).text);
    arguments_set(L, kernel, FIRST_ARGUMENT, top - RANGE_INDEX);
    object_use(L, &kernel->member.object, NULL);

    lua_Integer items = range_type == LUA_TNUMBER ? lua_tointeger(L, RANGE_INDEX) : 0;
    Event *event = wants_event ? event_push(L, 1) : NULL;
    cl_int code = !event && is_ordinary(kernel, items) ? launch_ordinary(L, kernel, (size_t)items)
                                                       : try_launch(L, kernel, event);
    if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE) {
        reclaim_memory(L, kernel->member.context);
        code = try_launch(L, kernel, event);
    }
    if (code != CL_SUCCESS)
        fail_launch(L, kernel, code);
    if (event)
        lua_settop(L, top + 1);
    return event != NULL;
}

int kernel_run(lua_State *L) {
    return launch(L, false);
}

int kernel_enqueue(lua_State *L) {
    return launch(L, true);
}
