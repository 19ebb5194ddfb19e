#include "objects/host.h"

#include "base/convert.h"
#include "objects/contents.h"
#include "objects/task.h"

void host_check_access(lua_State *L, const Array *host, bool writes) {
    if (writes && host->memory->access == CL_MEM_READ_ONLY)
        fail(L, "state", "the buffer was mapped with \"r\"; map it with \"rw\" to write to it");
}

void *host_data(lua_State *L, int index, bool writes) {
    const Array *host = object_live(L, index, &host_class, NULL);
    host_check_access(L, host, writes);
    if (host->memory->transfers > 0) {
        tasks_wait_for(host->member.context, host->memory);
        tasks_report(L, host->member.context);
    }
    return host->memory->mapped;
}

/* OpenCL has no call for pinned memory; a mapped ALLOC_HOST_PTR buffer is how drivers give it. */
static Outcome allocate(lua_State *L, Array *host, const void *request) {
    Context *context = host->member.context;
    Memory *memory = host->memory;
    size_t bytes = array_bytes(host);
    const void *data = contents_data(L, request);
    cl_int code;
    cl_command_queue queue = context_side_queue(context, &code);
    if (code != CL_SUCCESS)
        return (Outcome){code, "clCreateCommandQueue"};
    memory->handle = clCreateBuffer(context->handle, CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &code);
    if (code != CL_SUCCESS)
        return (Outcome){code, "clCreateBuffer"};
    memory->mapped = clEnqueueMapBuffer(queue, memory->handle, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                        0, bytes, 0, NULL, NULL, &code);
    if (code == CL_SUCCESS && data)
        memcpy(memory->mapped, data, bytes);
    else if (code == CL_SUCCESS)
        memset(memory->mapped, 0, bytes);
    return (Outcome){code, "clEnqueueMapBuffer"};
}

static int new_host(lua_State *L) {
    object_check(L, 1, &context_class, NULL);
    lua_settop(L, 3);
    Contents contents = contents_check(L, 3, type_check(L, 2), true);
    Array *host = array_push(L, 1, &host_class, sizeof *host, 2);
    host->count = contents.count;
    array_adopt_new(L, host, context_of(L, 1, &context_class))->access = CL_MEM_READ_WRITE;
    memory_allocate(L, host, allocate, &contents);
    return 1;
}

static void host_release(Object *object) {
    const Array *host = (Array *)object;
    /* Pinned memory can outlive its object, but a buffer should be usable once its mapping goes. */
    if (host->memory->source && host->memory->transfers > 0)
        tasks_wait_for(host->member.context, host->memory);
    array_release(object);
}

static const Array *live_host(lua_State *L) {
    return object_live(L, 1, &host_class, NULL);
}

static void read_span(lua_State *L, Span span, void *out) {
    size_t size = live_host(L)->type->size;
    const char *data = host_data(L, 1, false);
    if (span.count > 0)
        memcpy(out, data + span.first * size, span.count * size);
}

static int host_read(lua_State *L) {
    return contents_push(L, read_span, check_span(L, 2, live_host(L)->count), false);
}

static int host_read_bytes(lua_State *L) {
    return contents_push(L, read_span, check_span(L, 2, live_host(L)->count), true);
}

static int get_element(lua_State *L) {
    return contents_push_element(L, read_span);
}

static int set_element(lua_State *L) {
    const Array *host = live_host(L);
    const Type *type = host->type;
    size_t position = check_position(L, 2, host->count);
    uint64_t scalar;
    bool is_scalar = type->lanes == 1 && encode_scalar(L, 3, type->scalar, &scalar);
    const void *element = is_scalar ? &scalar : push_encoded(L, 3, type, false);
    memcpy((char *)host_data(L, 1, true) + position * type->size, element, type->size);
    return 0;
}

static int host_write(lua_State *L) {
    const Array *host = live_host(L);
    size_t size = host->type->size;
    lua_settop(L, 3);
    Contents contents = contents_check(L, 2, host->type, false);
    Span span = check_placement(L, 3, contents.count, host->count);
    const void *from = contents_data(L, &contents);
    char *data = host_data(L, 1, true);
    if (span.count > 0)
        memmove(data + span.first * size, from, span.count * size);
    lua_pushvalue(L, 1);
    return 1;
}

static int host_fill(lua_State *L) {
    const Array *host = live_host(L);
    size_t size = host->type->size;
    lua_settop(L, 4);
    Span span = check_span(L, 3, host->count);
    const void *element = push_encoded(L, 2, host->type, true);
    char *data = host_data(L, 1, true);
    for (size_t i = span.first; i < span.first + span.count; i++)
        memcpy(data + i * size, element, size);
    lua_pushvalue(L, 1);
    return 1;
}

static Phrase host_describe(const Object *object) {
    const char *type = ((const Array *)object)->type->name;
    return phrase("%s %s host array", article(type), type);
}

const Class host_class = {
    .name = "host",
    .methods = (const luaL_Reg[]){{"read", host_read},
                                  {"read_bytes", host_read_bytes},
                                  {"write", host_write},
                                  {"fill", host_fill},
                                  {0}},
    .fields = (const luaL_Reg[]){{"context", object_get_owner},
                                 {"type", array_get_type},
                                 {"bytes", array_get_bytes},
                                 {0}},
    .metamethods = (const luaL_Reg[]){{"__len", array_length}, {0}},
    .get_element = get_element,
    .set_element = set_element,
    .describe = host_describe,
    .release = host_release,
};

const luaL_Reg host_context_methods[] = {{"host", new_host}, {0}};
