#include "runtime/allocate.h"

#include "runtime/background.h"
#include "runtime/command.h"
#include "runtime/fault_record.h"
#include "runtime/fill.h"
#include "runtime/floats.h"
#include "runtime/inspection.h"
#include "runtime/memory.h"
#include "runtime/newer.h"
#include "runtime/pinned.h"
#include "runtime/progress.h"
#include "runtime/queue.h"
#include "runtime/release.h"
#include "runtime/spares.h"
#include "runtime/wait.h"
#include "runtime/watch.h"

/* The code makes the bindings collect garbage and try again, as they do for a full device. */
static Status failure_over_limit(const Context *context, size_t bytes) {
    Status status = failure("limit",
                            "cannot allocate %zu bytes: the context's memory_limit is %zu, and %zu "
                            "are in use%s",
                            bytes, context->memory_limit, context->memory_used,
                            bytes > context->memory_limit
                                ? ""
                                : "\nhint: release the arrays and pipelines that are done with");
    status->code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return status;
}

Status allocate_check_size(const Context *context, const View *view) {
    TRY(type_check_count(view->type, view->count));
    for (const Device *device = context->devices; device < context->devices + context->device_count;
         device++)
        if (view_bytes(view) > device->allocation_bytes)
            return failure_code(
                CL_INVALID_BUFFER_SIZE, "clCreateBuffer",
                "%zu elements of %s need %zu bytes, but %s allocates at most %llu at once "
                "(max_mem_alloc_size)",
                view->count, view->type->name, view_bytes(view), device->name.text,
                (unsigned long long)device->allocation_bytes);
    return view_bytes(view) > context->memory_limit ? failure_over_limit(context, view_bytes(view))
                                                    : NULL;
}

static Status make_way(Context *context, const View *view) {
    size_t bytes = view_bytes(view), charge = view->memory->is_charged ? bytes : 0;
    spares_make_way(context, bytes);
    if (!allocate_has_room(context, charge))
        spares_free(context);
    if (!allocate_has_room(context, charge))
        return failure_over_limit(context, bytes);
    if (context->bytes_freed < MOST_BYTES_AWAITING_RELEASE &&
        allocate_has_room(context, charge + context->bytes_freed))
        return NULL;
    block_quietly(context, context->default_queue);
    watch_retire(context);
    shared_memory_collect(context);
    context->bytes_freed = 0;
    return NULL;
}

/* Counts the storage that an allocation gave, or takes back what a failed one left. */
static Status conclude(Context *context, const View *view, Status status) {
    Memory *memory = view->memory;
    if (status) {
        memory_release_storage(context, memory);
        return status_minding_loss(context, status);
    }
    memory->bytes = view_bytes(view);
    context->owner->bytes_in_use += memory->bytes;
    context->memory_used += memory->is_charged ? memory->bytes : 0;
    return NULL;
}

static Status create_shared(Context *context, Memory *memory, size_t bytes) {
    for (cl_uint i = 0; i < context->device_count; i++) {
        cl_device_svm_capabilities abilities = 0;
        clGetDeviceInfo(context->devices[i].id, CL_DEVICE_SVM_CAPABILITIES, sizeof abilities,
                        &abilities, NULL);
        if (!abilities)
            return failure("device", "svm = true needs shared virtual memory, which %s lacks",
                           context->device_count > 1 ? "one of the devices"
                                                     : context->devices->name.text);
    }
    memory->shared = newer_svm_alloc(context->handle, bytes);
    if (!memory->shared)
        return status_of(CL_MEM_OBJECT_ALLOCATION_FAILURE, "clSVMAlloc");
    shared_memory_add(context, memory);
    return NULL;
}

/* Always touches the new memory: drivers put off allocating until then, and with it failing. */
static cl_int enqueue_contents(Command *command, const View *view, BufferRequest request) {
    cl_mem handle = view->memory->handle;
    if (request.data)
        return clEnqueueWriteBuffer(command->queue->handle, handle, CL_TRUE, 0, view_bytes(view),
                                    request.data, 0, NULL, command_event(command));
    Fill fill = {handle, "", 1, {0, view_bytes(view)}, command_first_event(command)};
    UnsetPattern unset;
    if (!request.zero && command->context->checking) {
        unset = floats_unset_pattern(view);
        fill.pattern = &unset.bits;
        fill.pattern_size = type_vector(unset.unit, 1)->size;
    } else if (!request.zero) {
        fill.bytes.count = 1;
    }
    return fill_enqueue(command->queue, fill, 0, NULL, command_event(command));
}

static Status initialize(Context *context, const View *view, BufferRequest request) {
    const char *call = request.data ? "clEnqueueWriteBuffer" : "clEnqueueFillBuffer";
    /* An upload need not wait for the default queue, and nothing may be stuck behind a gate. */
    if (context->default_queue->gated_count || (request.data && !context->trace)) {
        TRY(side_queue_open_blocking(context));
        Command untracked = {.context = context, .queue = context->side_queue};
        TRY(status_of(enqueue_contents(&untracked, view, request), call));
        /* Even a blocking write may return before it is done, once it has copied the data. */
        return side_queue_finish(context);
    }
    Command command = command_on_default_queue(context, request.data ? "write" : "fill");
    command.bytes = request.data || request.zero ? view_bytes(view) : 0;
    TRY(command_open(&command));
    cl_int code = enqueue_contents(&command, view, request);
    context->has_implicit_work = true;
    return command_close(&command, code, call);
}

static Status create_guarded(Context *context, Memory *memory, GuardRequest request) {
    TRY(guard_new(context, request, &memory->guard));
    memory->parent = memory->guard->outer;
    memory->parent_offset = memory->guard->lead;
    return guard_window(memory->guard, (Span){0, request.bytes}, memory->access, &memory->handle);
}

/* A kernel can take every core of a CPU, and an upload would wait for it. This thread need not. */
static bool should_avoid_device(const Context *context) {
    return device_is_local_cpu(context->default_queue->device) && owner_may_be_busy(context->owner);
}

static Status create_buffer(Context *context, View *view, BufferRequest request) {
    Memory *memory = view->memory;
    memory->handle = memory->is_reusable ? spares_take(context, view_bytes(view)) : NULL;
    if (memory->handle) {
        context->has_implicit_work = true; /* that of its last owner */
        return NULL;
    }
    TRY(make_way(context, view));
    bool is_guarded = !request.shared && guard_has_room(context);
    bool avoids_device = (request.data || is_guarded) && should_avoid_device(context);
    bool copies_here = avoids_device && request.data && !request.shared && !context->trace;
    if (is_guarded) {
        GuardRequest guarded = {.bytes = view_bytes(view),
                                .avoids_device = avoids_device,
                                .data = copies_here ? request.data : NULL};
        TRY(create_guarded(context, memory, guarded));
        return copies_here ? NULL : initialize(context, view, request);
    }
    if (request.shared && !memory->shared)
        TRY(create_shared(context, memory, view_bytes(view)));
    cl_int code;
    cl_mem_flags flags = copies_here      ? CL_MEM_COPY_HOST_PTR
                         : memory->shared ? CL_MEM_USE_HOST_PTR
                                          : 0;
    void *given = copies_here ? (void *)request.data : memory->shared;
    memory->handle =
        clCreateBuffer(context->handle, memory->access | flags, view_bytes(view), given, &code);
    TRY(status_of(code, "clCreateBuffer"));
    return copies_here ? NULL : initialize(context, view, request);
}

Status allocate_buffer(Context *context, View *view, BufferRequest request) {
    view->memory->is_charged = true;
    view->memory->is_reusable = !request.data && !request.zero && !request.shared &&
                                !context->checking && view->memory->access == CL_MEM_READ_WRITE &&
                                !context->default_queue->gated_count;
    return conclude(context, view, create_buffer(context, view, request));
}

Status allocate_pinned(Context *context, View *view, const void *data) {
    view->memory->is_charged = true;
    TRY(make_way(context, view));
    TRY(conclude(context, view, pinned_allocate(context, view->memory, view_bytes(view))));
    if (data)
        memcpy(view->memory->mapped, data, view_bytes(view));
    else
        memset(view->memory->mapped, 0, view_bytes(view));
    return NULL;
}

Status allocate_pinned_once(Context *context, View *own, size_t bytes) {
    View view = {.type = type_vector(SCALAR_UCHAR, 1), .count = bytes};
    if (own->memory)
        return NULL;
    TRY(view_new_memory(&view, CL_MEM_READ_WRITE));
    Status status = conclude(context, &view, pinned_allocate(context, view.memory, view.count));
    if (status)
        view_release(context, &view);
    else
        *own = view;
    return status;
}

Status allocate_fault_record(Context *context) {
    FaultRecord *record = &context->faults;
    if (record->slots.memory)
        return NULL;
    TRY(allocate_pinned_once(context, &record->copies, (size_t)FAULT_COPIES * FAULT_RECORD_BYTES));
    View view = {.type = type_vector(SCALAR_UCHAR, 1), .count = FAULT_RECORD_BYTES};
    TRY(view_new_memory(&view, CL_MEM_READ_WRITE));
    Status status =
        conclude(context, &view, create_buffer(context, &view, (BufferRequest){.zero = true}));
    if (status)
        view_release(context, &view);
    else
        record->slots = view;
    return status;
}

Status allocate_image(Context *context, View *view, const cl_image_format *format,
                      const cl_image_desc *shape, const void *data) {
    view->memory->is_charged = true;
    TRY(make_way(context, view));
    cl_int code;
    view->memory->handle =
        clCreateImage(context->handle, view->memory->access | CL_MEM_COPY_HOST_PTR, format, shape,
                      (void *)data, &code);
    return conclude(context, view, status_of(code, "clCreateImage"));
}

static Status query(cl_mem handle, cl_uint what, size_t size, void *value) {
    return status_of(clGetMemObjectInfo(handle, what, size, value, NULL), "clGetMemObjectInfo");
}

Status allocate_borrowed(const Context *context, View *view, cl_mem handle) {
    cl_context owner;
    cl_mem_object_type kind;
    cl_mem_flags flags;
    size_t bytes;
    TRY(query(handle, CL_MEM_CONTEXT, sizeof(cl_context), &owner));
    TRY(query(handle, CL_MEM_TYPE, sizeof kind, &kind));
    TRY(query(handle, CL_MEM_FLAGS, sizeof flags, &flags));
    TRY(query(handle, CL_MEM_SIZE, sizeof bytes, &bytes));
    TRY(query(handle, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &view->memory->parent));
    TRY(query(handle, CL_MEM_OFFSET, sizeof(size_t), &view->memory->parent_offset));
    if (kind != CL_MEM_OBJECT_BUFFER)
        return failure_code(CL_INVALID_MEM_OBJECT, NULL,
                            "the cl_mem is not a buffer; an image needs clbuild_push_image");
    if (owner != context->handle)
        return failure_code(CL_INVALID_MEM_OBJECT, NULL,
                            "the cl_mem is not a buffer of this context");
    TRY(status_of(clRetainMemObject(handle), "clRetainMemObject"));
    flags &= CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
    view->count = bytes / view->type->size;
    view->memory->access = flags ? flags : CL_MEM_READ_WRITE;
    view->memory->handle = handle;
    view->memory->bytes = bytes;
    context->owner->bytes_in_use += bytes;
    return NULL;
}

static void release_own(Context *context, View *own) {
    if (own->memory)
        view_release(context, own);
    *own = (View){0};
}

void allocate_trim(Context *context) {
    spares_free(context);
    evidence_free_spares(context);
    release_own(context, &context->small_reads);
    release_own(context, &context->stages);
    if (!background_is_busy() && !releases_are_put_off() && context->annex) {
        clReleaseContext(context->annex);
        context->annex = NULL;
    }
    if (fault_record_is_idle(context) && !context->faults.held_sites) {
        fault_record_reset(context);
        release_own(context, &context->faults.slots);
        release_own(context, &context->faults.copies);
    }
}

void allocate_reclaim(Context *context) {
    wait_quietly(context);
    shared_memory_collect(context);
    allocate_trim(context);
}
