#include "runtime/context.h"

#include "runtime/allocate.h"
#include "runtime/fault_record.h"
#include "runtime/floats.h"
#include "runtime/gate.h"
#include "runtime/inspection.h"
#include "runtime/memory.h"
#include "runtime/nans.h"
#include "runtime/progress.h"
#include "runtime/queue.h"
#include "runtime/release.h"
#include "runtime/trace.h"
#include "runtime/wait.h"
#include "runtime/watch.h"

Context *context_new(cl_uint device_count, Owner *owner) {
    Context *context = calloc(1, sizeof *context + device_count * sizeof(Device));
    if (!context || !(context->wakeup = wakeup_new())) {
        free(context);
        return NULL;
    }
    context->owner = owner;
    context->next = owner->contexts;
    owner->contexts = context;
    context->device_count = device_count;
    context->memory_limit = SIZE_MAX;
    return context;
}

static Status measure_devices(Context *context, const cl_device_id *ids) {
    for (cl_uint i = 0; i < context->device_count; i++)
        TRY(device_measure(ids[i], &context->devices[i]));
    return NULL;
}

Status context_new_handle(const Context *context, cl_context *handle) {
    cl_platform_id platform;
    TRY(device_query(context->devices->id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform));
    cl_device_id *ids = calloc(context->device_count, sizeof(cl_device_id));
    if (!ids)
        return out_of_memory();
    for (cl_uint i = 0; i < context->device_count; i++)
        ids[i] = context->devices[i].id;
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    cl_int code;
    *handle = clCreateContext(properties, context->device_count, ids, NULL, NULL, &code);
    free(ids);
    return status_of(code, "clCreateContext");
}

Status context_open(Context *context, const cl_device_id *ids) {
    TRY(measure_devices(context, ids));
    TRY(context_new_handle(context, &context->handle));
    return queue_create(context, context->devices, 0, &context->default_queue);
}

Status context_borrow(Context *context, const cl_device_id *ids, cl_context handle,
                      cl_command_queue queue) {
    TRY(measure_devices(context, ids));
    TRY(status_of(clRetainContext(handle), "clRetainContext"));
    context->handle = handle;
    TRY(queue ? queue_borrow(context, queue, &context->default_queue)
              : queue_create(context, context->devices, 0, &context->default_queue));
    if (queue_is_out_of_order(context->default_queue))
        return failure("argument", "a context's default queue must be in order");
    return NULL;
}

void context_start_checking(Context *context, bool seeks_nans) {
    context->checking = guard_choose_checking(context);
    context->seeks_nans = seeks_nans && context->checking;
}

static void destroy(Context *context) {
    Context **link = &context->owner->contexts;
    while (*link != context)
        link = &(*link)->next;
    *link = context->next;
    watch_end(context);
    fault_record_end(context);
    evidence_free_spares(context);
    nans_free_finder(context);
    floats_free_all(context);
    trace_end(context);
    shared_memory_free_garbage(context);
    for (Queue *queue; (queue = next_of_all_queues(context, NULL));)
        queue_destroy(context, queue);
    for (size_t i = 0; i < COUNT_OF(context->samplers); i++)
        if (context->samplers[i])
            clReleaseSampler(context->samplers[i]);
    if (context->handle)
        clReleaseContext(context->handle);
    if (context->annex)
        clReleaseContext(context->annex);
    wakeup_close(context->wakeup);
    free(context->wait_list);
    free(context->gated_waits);
    free(context);
}

/* No gate is left by now: each user event holds a reference until it is finished. */
static bool drain(Context *context, const Patience *patience) {
    if (!patience)
        return queues_passed_marks(context);
    cl_int code;
    for (Queue *queue = NULL; (queue = next_of_all_queues(context, queue));)
        if (block_on_queue(context, queue, *patience, &code))
            return false;
    return true;
}

void context_end(Context *context, const Patience *patience) {
    allocate_trim(context);
    if (!drain(context, patience))
        return;
    /* The tasks let go of their host memory, and unmapping that is more work for the queues. */
    watch_report_at_end(context);
    fault_record_reset(context);
    allocate_trim(context);
    if (drain(context, patience) && (patience || !releases_are_put_off()))
        destroy(context);
}

void context_drop(Context *context) {
    if (--context->references > 0)
        return;
    fault_record_fetch(context);
    for (Queue *queue = NULL; (queue = next_of_all_queues(context, queue));)
        queue_forget_mark(queue);
    if (context->owner->is_collecting) {
        context_end(context, NULL);
    } else {
        Patience patience = patience_at_end(context->owner);
        context_end(context, &patience);
    }
}

Status context_sampler(Context *context, bool normalized, cl_addressing_mode addressing,
                       cl_filter_mode filter, cl_sampler *sampler) {
    cl_sampler *kept = &context->samplers[(addressing - CL_ADDRESS_NONE) * 4 +
                                          (filter - CL_FILTER_NEAREST) * 2 + normalized];
    cl_int code = CL_SUCCESS;
    if (!*kept)
        *kept = clCreateSampler(context->handle, normalized, addressing, filter, &code);
    *sampler = *kept;
    return status_of(code, "clCreateSampler");
}

Status context_start_trace(Context *context) {
    for (const Queue *queue = context->queues; queue; queue = queue->next)
        TRY(gates_check_none(queue->gated_count));
    for (Queue *queue = context->queues; queue; queue = queue->next)
        TRY(wait_until_empty(context, queue));
    watch_retire(context);
    return trace_start(context);
}
