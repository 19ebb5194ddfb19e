#include "runtime/launch.h"

#include "runtime/checked.h"
#include "runtime/memory.h"
#include "runtime/nans.h"
#include "runtime/newer.h"
#include "runtime/turns.h"
#include "runtime/wait.h"
#include "runtime/watch.h"

/* Left to choose, a driver takes a group size that divides the range, which for a prime is 1.
 * From this size up, a second launch for the remainder costs less than that. */
enum { SPLIT_GROUP = 256, SMALLEST_SPLIT = 16384 };

static Status check_memory_argument(const Kernel *kernel, const Parameter *parameter,
                                    const Device *device) {
    const View *view = parameter->argument.view;
    Status status = wait_until_unmapped(kernel->context, view->memory, !parameter->read_only);
    if (!status && parameter->in_constant_space && view_bytes(view) > device->constant_bytes)
        status = failure("limit", "the buffer has %zu bytes, but constant memory on %s holds %llu",
                         view_bytes(view), device->name.text,
                         (unsigned long long)device->constant_bytes);
    return status ? status_about(parameter_phrase(kernel, parameter).text, status) : NULL;
}

/* Checks that the device can take the arguments as they are now, and notes the queue's use. */
static inline Status use_arguments(const Kernel *kernel, const Queue *queue) {
    const Device *device = queue->device;
    bool on_other_queue = queue != kernel->context->default_queue;
    size_t given = 0;
    for (const Parameter *each = kernel->parameters;
         each < kernel->parameters + kernel->parameter_count; each++) {
        const Argument *argument = &each->argument;
        if (!argument->view) {
            /* Capped, so that absurd sizes cannot wrap the sum around. */
            given += argument->local_bytes < UINT32_MAX ? argument->local_bytes : UINT32_MAX;
            continue;
        }
        Memory *memory = argument->view->memory;
        memory->used_by_other_queue |= on_other_queue;
        if (memory->mappings || each->in_constant_space)
            TRY(check_memory_argument(kernel, each, device));
    }
    cl_ulong declared = kernel_limits(kernel, device)->local_bytes;
    if (declared + given <= device->local_bytes)
        return NULL;
    return failure_code(
        CL_OUT_OF_RESOURCES, "clEnqueueNDRangeKernel",
        "%s needs %llu bytes of local memory (%zu in arguments, %llu declared), but %s "
        "has %llu",
        kernel->name, (unsigned long long)declared + given, given, (unsigned long long)declared,
        device->name.text, (unsigned long long)device->local_bytes);
}

/* A kernel may follow a pointer into any shared allocation, so the driver must hear of them all. */
static Status announce_shared_memory(Kernel *kernel) {
    const Context *context = kernel->context;
    size_t count = 0;
    for (const Memory *memory = context->shared_memory; memory; memory = memory->next_shared)
        count++;
    void **addresses = malloc((count + 1) * sizeof *addresses), **next = addresses;
    if (!addresses)
        return out_of_memory();
    for (const Memory *memory = context->shared_memory; memory; memory = memory->next_shared)
        *next++ = memory->shared;
    cl_int code =
        count == 0 ? CL_SUCCESS : newer_set_svm_pointers(kernel->handle, addresses, count);
    free(addresses);
    TRY(status_of(code, "clSetKernelExecInfo"));
    kernel->shared_memory_version = context->shared_memory_version;
    return NULL;
}

#define GOLDEN_RATIO UINT64_C(0x9E3779B97F4A7C15)

/* A layout is a hash of what decides a launch's groups: their size or, if the driver is to choose
 * that, the range. For a plain count of work items on the default device it is that count. */
static uint64_t layout_of(const Kernel *kernel, const Range *range, const Device *device) {
    if (range->dimensions == 1 && !range->has_group && !range->has_offset &&
        device == kernel->context->default_queue->device)
        return range->size[0];
    uint64_t rest = (uint64_t)(device - kernel->context->default_queue->device) * 4 +
                    (range->has_group ? 2 : 0) + range->has_offset;
    const size_t *sizes = range->has_group ? range->group : range->size;
    for (int axis = 0; axis < 3 && range->has_group; axis++)
        rest = rest * GOLDEN_RATIO + range->size[axis] % range->group[axis];
    rest = (rest * GOLDEN_RATIO + sizes[2] - 1) * GOLDEN_RATIO + sizes[1] - 1;
    return rest * GOLDEN_RATIO + sizes[0];
}

static size_t slot_of(uint64_t layout) {
    return (size_t)(layout * GOLDEN_RATIO >> (64 - LAYOUT_SLOT_BITS));
}

/* Some drivers tell of a failed launch only through its event. Such a failure comes from compiling
 * the kernel for a size of group, and shows at once. So each new layout gets an event, as do
 * launches 1, 2, 4, 8, ..., all anew after any failure. */
static bool next_launch_needs_event(const Kernel *kernel, uint64_t layout) {
    return kernel->failures_seen != kernel->context->failure_count ||
           (kernel->launches & (kernel->launches + 1)) == 0 ||
           kernel->layouts_seen[slot_of(layout)] != layout;
}

static void count_launch(Kernel *kernel, uint64_t layout) {
    if (kernel->failures_seen != kernel->context->failure_count) {
        kernel->failures_seen = kernel->context->failure_count;
        kernel->launches = 0;
        memset(kernel->layouts_seen, 0, sizeof kernel->layouts_seen);
    }
    kernel->launches++;
    kernel->layouts_seen[slot_of(layout)] = layout;
}

static inline bool is_worth_splitting(const Kernel *kernel, const Range *range,
                                      const Device *device) {
    return kernel->is_splittable && !range->has_group && range->dimensions == 1 &&
           range->size[0] >= SMALLEST_SPLIT && range->size[0] % SPLIT_GROUP != 0 &&
           kernel_limits(kernel, device)->reported_group >= SPLIT_GROUP &&
           device->max_item_sizes[0] >= SPLIT_GROUP;
}

/* The remainder runs in groups of 1, since PoCL compiles the kernel anew for each group size. */
static cl_int enqueue_split(const Kernel *kernel, const Range *range, Command *command) {
    cl_command_queue queue = command->queue->handle;
    size_t rest = range->size[0] % SPLIT_GROUP, bulk = range->size[0] - rest;
    size_t rest_offset = range->offset[0] + bulk, group = SPLIT_GROUP, one = 1;
    cl_event *first = command_first_event(command);
    cl_int code =
        clEnqueueNDRangeKernel(queue, kernel->handle, 1, range->has_offset ? range->offset : NULL,
                               &bulk, &group, command->wait_count, command->wait_list, first);
    if (code != CL_SUCCESS)
        return code;
    return clEnqueueNDRangeKernel(queue, kernel->handle, 1, &rest_offset, &rest, &one,
                                  first ? 1 : 0, first, command_event(command));
}

static cl_int enqueue(const Kernel *kernel, const Range *range, Command *command) {
    cl_command_queue queue = command->queue->handle;
    if (range_is_empty(range))
        return command_enqueue_nothing(command);
    if (is_worth_splitting(kernel, range, command->queue->device))
        return enqueue_split(kernel, range, command);
    return clEnqueueNDRangeKernel(queue, kernel->handle, range->dimensions,
                                  range->has_offset ? range->offset : NULL, range->size,
                                  range->has_group ? range->group : NULL, command->wait_count,
                                  command->wait_list, command_event(command));
}

static Status refusal(const Kernel *kernel, cl_int code) {
    TRY(status_if_device_lost(kernel->context, kernel->context->last_kernel.text, code,
                              "clEnqueueNDRangeKernel"));
    bool may_be_group = code == CL_INVALID_WORK_GROUP_SIZE || code == CL_OUT_OF_RESOURCES;
    return failure_code(
        code, "clEnqueueNDRangeKernel", "cannot launch kernel '%s'%s", kernel->name,
        may_be_group ? "\nhint: kernel:limits().max_group_size is a group size that is sure to fit"
                     : "");
}

bool launch_is_one_call(const Kernel *kernel, const Range *range) {
    return !range_is_empty(range) && !kernel->uses_shared_memory && !kernel->may_print &&
           !is_worth_splitting(kernel, range, kernel->context->default_queue->device);
}

Status launch_at_once(const Kernel *kernel, const Range *range) {
    Queue *queue = kernel->context->default_queue;
    queue->may_run_long = true;
    queue->last_kernel = kernel->context->last_kernel = kernel->label;
    cl_int code = clEnqueueNDRangeKernel(queue->handle, kernel->handle, range->dimensions,
                                         range->has_offset ? range->offset : NULL, range->size,
                                         range->has_group ? range->group : NULL, 0, NULL, NULL);
    return code == CL_SUCCESS ? NULL : refusal(kernel, code);
}

Status launch_check(const Kernel *kernel, Range *range, const Queue *queue) {
    TRY(range_check(range, kernel, queue->device));
    if (kernel->context->seeks_nans)
        TRY(nans_prepare(kernel));
    return use_arguments(kernel, queue);
}

/* For a launch that has passed its checks, and needs more than the driver's one call. */
static Status submit_as_command(Kernel *kernel, const Range *range, Command *command) {
    Queue *queue = command->queue;
    if (kernel->uses_shared_memory &&
        kernel->shared_memory_version != kernel->context->shared_memory_version)
        TRY(announce_shared_memory(kernel));
    if (range_is_empty(range) && !command->needs_task && !command->wait_count)
        return NULL;

    bool is_checked = kernel->context->checking && !range_is_empty(range);
    if (is_checked)
        TRY(checked_prepare(kernel, command));
    if (is_checked && kernel->asserts)
        TRY(take_turn(command));
    /* The driver writes a kernel's output itself, past what the C library is holding back. */
    if (kernel->may_print)
        fflush(stdout);
    command->is_kernel = true;
    command->work_items = range->size[0] * range->size[1] * range->size[2];
    command->needs_task |= is_checked;
    TRY(command_open(command));

    cl_int code = CL_SUCCESS;
    Status status = is_checked ? checked_enqueue(kernel, range, command, enqueue, &code) : NULL;
    if (status) {
        if (command->task->last_event) /* the kernel is in the queue, and may be the cause */
            queue->last_kernel = kernel->context->last_kernel = kernel->label;
        command_cancel(command);
        return status_minding_loss(kernel->context, status);
    }
    if (command_close(command, is_checked ? code : (code = enqueue(kernel, range, command)),
                      "clEnqueueNDRangeKernel"))
        return refusal(kernel, code);
    queue->last_kernel = kernel->context->last_kernel = kernel->label;
    return NULL;
}

Status launch_submit(Kernel *kernel, Range *range, Command *command) {
    const Context *context = kernel->context;
    const Queue *queue = command->queue;
    TRY(range_check(range, kernel, queue->device));
    TRY(use_arguments(kernel, queue));
    if (range_is_empty(range))
        return submit_as_command(kernel, range, command);
    uint64_t layout = layout_of(kernel, range, queue->device);
    command->needs_task |= next_launch_needs_event(kernel, layout);
    bool needs_command = command->needs_task || command->wait_count || queue->gated_count ||
                         queue != context->default_queue || context->trace || context->checking ||
                         !launch_is_one_call(kernel, range);
    TRY(needs_command ? submit_as_command(kernel, range, command) : launch_at_once(kernel, range));
    count_launch(kernel, layout);
    return NULL;
}
