#include "objects/buffer.h"

#include "objects/command.h"
#include "objects/contents.h"
#include "objects/transfer.h"

typedef struct Request {
    Contents contents;
    bool zero, shared;
} Request;

static Outcome allocate_shared(Context *context, Memory *memory, size_t bytes) {
    for (cl_uint i = 0; i < context->device_count; i++) {
        cl_device_svm_capabilities abilities = 0;
        clGetDeviceInfo(context->devices[i].id, CL_DEVICE_SVM_CAPABILITIES, sizeof abilities,
                        &abilities, NULL);
        if (!abilities)
            return (Outcome){CL_INVALID_OPERATION, "clSVMAlloc"};
    }
    memory->shared = clSVMAlloc(context->handle, CL_MEM_READ_WRITE, bytes, 0);
    if (!memory->shared)
        return (Outcome){CL_MEM_OBJECT_ALLOCATION_FAILURE, "clSVMAlloc"};
    memory->next_shared = context->shared_memory;
    context->shared_memory = memory;
    context->shared_memory_version++;
    return (Outcome){CL_SUCCESS, NULL};
}

/* Always touches the new memory: drivers put off allocating until then, and with it failing. */
static Outcome initialize(lua_State *L, Array *array, const Request *request) {
    Context *context = array->member.context;
    const void *data = contents_data(L, &request->contents);
    size_t bytes = data || request->zero ? array_bytes(array) : 1;

    /* An upload need not wait for the default queue, and nothing may be stuck behind a gate. */
    Queue *queue = context->default_queue, side = {0};
    if (queue->gates || (data && !context->trace)) {
        cl_int code;
        side.handle = context_side_queue(context, &code);
        if (code != CL_SUCCESS)
            return (Outcome){code, "clCreateCommandQueue"};
        queue = &side;
    }
    Command command = {.label = data ? "write" : "fill", .queue = queue};
    if (queue != &side)
        command_open(L, &command, context, queue);

    cl_mem handle = array->memory->handle;
    cl_int code = data ? clEnqueueWriteBuffer(queue->handle, handle, CL_TRUE, 0, bytes, data, 0,
                                              NULL, command_event(&command))
                       : enqueue_pattern(queue->handle, handle, "", 1, (Span){0, bytes},
                                         command_event(&command));
    command_commit(&command, code);
    /* Even a blocking write may return before it is done, once it has copied the data. */
    if (code == CL_SUCCESS && queue == &side)
        return (Outcome){clFinish(side.handle), "clFinish"};
    context->has_implicit_work = true;
    return (Outcome){code, data ? "clEnqueueWriteBuffer" : "clEnqueueFillBuffer"};
}

static Outcome allocate(lua_State *L, Array *array, const void *untyped) {
    const Request *request = untyped;
    Context *context = array->member.context;
    Memory *memory = array->memory;
    if (request->shared && !memory->shared) {
        Outcome outcome = allocate_shared(context, memory, array_bytes(array));
        if (outcome.code == CL_INVALID_OPERATION)
            fail(L, "device", "svm = true needs shared virtual memory, which %s lacks",
                 context->device_count > 1 ? "one of the devices" : context->devices->name.text);
        if (outcome.code != CL_SUCCESS)
            return outcome;
    }
    cl_int code;
    cl_mem_flags flags = memory->access | (memory->shared ? CL_MEM_USE_HOST_PTR : 0);
    memory->handle =
        clCreateBuffer(context->handle, flags, array_bytes(array), memory->shared, &code);
    return code == CL_SUCCESS ? initialize(L, array, request) : (Outcome){code, "clCreateBuffer"};
}

static int new_buffer(lua_State *L) {
    object_check(L, 1, &context_class, NULL);
    lua_settop(L, 4);
    options_check(L, 4, (const char *const[]){"access", "zero", "svm", NULL});
    cl_mem_flags access = option_choice(L, 4, "access", access_choices, CL_MEM_READ_WRITE);
    Request request = {.zero = option_flag(L, 4, "zero", true)};
    request.shared = option_flag(L, 4, "svm", false);
    request.contents = contents_check(L, 3, type_check(L, 2), true);

    Array *array = array_push(L, 1, &buffer_class, sizeof(Buffer), 2);
    array->count = request.contents.count;
    Context *context = context_of(L, 1, &context_class);
    Memory *memory = array_adopt_new(L, array, context);
    memory->access = access;
    memory->is_reusable = lua_type(L, 3) == LUA_TNUMBER && !request.zero && !request.shared &&
                          access == CL_MEM_READ_WRITE && !context->default_queue->gates;
    memory_allocate(L, array, allocate, &request);
    return 1;
}

static void query(lua_State *L, cl_mem handle, cl_uint what, size_t size, void *value) {
    check_call(L, clGetMemObjectInfo(handle, what, size, value, NULL), "clGetMemObjectInfo");
}

void buffer_push_foreign(lua_State *L, int context, int type, cl_mem handle) {
    Array *array = array_push(L, context, &buffer_class, sizeof(Buffer), type);
    Context *owner = context_of(L, context, &context_class);
    cl_context actual;
    cl_mem_object_type kind;
    cl_mem_flags flags;
    size_t bytes;
    query(L, handle, CL_MEM_CONTEXT, sizeof(cl_context), &actual);
    query(L, handle, CL_MEM_TYPE, sizeof kind, &kind);
    query(L, handle, CL_MEM_FLAGS, sizeof flags, &flags);
    query(L, handle, CL_MEM_SIZE, sizeof bytes, &bytes);
    if (actual != owner->handle || kind != CL_MEM_OBJECT_BUFFER)
        fail_code(L, CL_INVALID_MEM_OBJECT, NULL, "the cl_mem is not a buffer of this context");

    array->count = bytes / array->type->size;
    Memory *memory = array_adopt_new(L, array, owner);
    flags &= CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
    memory->access = flags ? flags : CL_MEM_READ_WRITE;
    check_call(L, clRetainMemObject(handle), "clRetainMemObject");
    memory->handle = handle;
}

static void buffer_release(Object *object) {
    const Buffer *buffer = (Buffer *)object;
    if (buffer->region)
        clReleaseMemObject(buffer->region);
    array_release(object);
}

static Buffer *live_buffer(lua_State *L) {
    return object_live(L, 1, &buffer_class, NULL);
}

/* In bytes: what a slice's start must be a multiple of for a kernel to take it. */
static size_t slice_alignment(const Context *context) {
    size_t bytes = 1;
    for (cl_uint i = 0; i < context->device_count; i++)
        if (bytes < context->devices[i].alignment_bits / 8)
            bytes = context->devices[i].alignment_bits / 8;
    return bytes;
}

cl_mem buffer_handle(lua_State *L, Buffer *buffer, const char *what) {
    const Array *array = &buffer->array;
    if (array->count == 0)
        return NULL;
    if (buffer->offset == 0)
        return array->memory->handle;
    if (buffer->region)
        return buffer->region;

    size_t alignment = slice_alignment(array->member.context);
    if (buffer->offset % alignment != 0)
        fail_code(L, CL_MISALIGNED_SUB_BUFFER_OFFSET, "clCreateSubBuffer",
                  "%s: the slice starts at byte %zu, but this device's kernels take only slices "
                  "aligned to %zu bytes; pass the whole buffer and an offset, or copy the slice",
                  what, buffer->offset, alignment);
    cl_int code;
    cl_buffer_region region = {buffer->offset, array_bytes(array)};
    buffer->region =
        clCreateSubBuffer(array->memory->handle, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &code);
    check_call(L, code, "clCreateSubBuffer");
    return buffer->region;
}

static int push_view(lua_State *L, int type, size_t skipped_bytes, size_t count) {
    Buffer *view = array_push(L, 1, &buffer_class, sizeof *view, type);
    const Buffer *whole = live_buffer(L);
    view->offset = whole->offset + skipped_bytes;
    view->array.count = count;
    view->array.memory = whole->array.memory;
    view->array.memory->references++;
    member_adopt(&view->array.member, whole->array.member.context);
    return 1;
}

static int buffer_slice(lua_State *L) {
    const Array *array = &live_buffer(L)->array;
    lua_settop(L, 3);
    Span span = check_span(L, 2, array->count);
    lua_getiuservalue(L, 1, 2);
    return push_view(L, 4, span.first * array->type->size, span.count);
}

static int buffer_as(lua_State *L) {
    size_t bytes = array_bytes(&live_buffer(L)->array);
    const Type *type = type_check(L, 2);
    if (bytes % type->size != 0)
        fail(L, "argument",
             "the buffer's %zu bytes are not a whole number of %s elements, which "
             "have %zu bytes each",
             bytes, type->name, type->size);
    return push_view(L, 2, 0, bytes / type->size);
}

static int buffer_overlaps(lua_State *L) {
    const Buffer *a = live_buffer(L), *b = object_live(L, 2, &buffer_class, "buffer");
    lua_pushboolean(L, buffers_overlap(a, (Span){0, a->array.count}, b, (Span){0, b->array.count}));
    return 1;
}

static int get_access(lua_State *L) {
    lua_pushstring(L, choice_name(access_choices, live_buffer(L)->array.memory->access));
    return 1;
}

static int get_aligned(lua_State *L) {
    const Buffer *buffer = live_buffer(L);
    lua_pushboolean(L, buffer->offset % slice_alignment(buffer->array.member.context) == 0);
    return 1;
}

static int get_address(lua_State *L) {
    const Buffer *buffer = live_buffer(L);
    const char *shared = buffer->array.memory->shared;
    if (shared)
        lua_pushinteger(L, (lua_Integer)(uintptr_t)(shared + buffer->offset));
    return shared != NULL;
}

static Phrase buffer_describe(const Object *object) {
    const char *type = ((const Array *)object)->type->name;
    return phrase("%s %s buffer", article(type), type);
}

const Class buffer_class = {
    .name = "buffer",
    .methods =
        (const luaL_Reg[]){
            {"slice", buffer_slice}, {"as", buffer_as}, {"overlaps", buffer_overlaps}, {0}},
    .fields = (const luaL_Reg[]){{"context", object_get_owner},
                                 {"type", array_get_type},
                                 {"bytes", array_get_bytes},
                                 {"access", get_access},
                                 {"aligned", get_aligned},
                                 {"address", get_address},
                                 {0}},
    .metamethods = (const luaL_Reg[]){{"__len", array_length}, {0}},
    .get_element = buffer_get_element,
    .set_element = buffer_set_element,
    .describe = buffer_describe,
    .release = buffer_release,
};

const luaL_Reg buffer_context_methods[] = {{"buffer", new_buffer}, {0}};
