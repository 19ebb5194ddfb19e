#include "objects/transfer.h"

#include "base/convert.h"
#include "objects/command.h"
#include "objects/contents.h"
#include "objects/host.h"

enum { WIDEST_PATTERN = 128 };

static Buffer *live_buffer(lua_State *L) {
    return object_live(L, 1, &buffer_class, NULL);
}

/* From elements of the view to bytes of its memory. */
static Span in_bytes(const Buffer *buffer, Span span) {
    size_t size = buffer->array.type->size;
    return (Span){buffer->offset + span.first * size, span.count * size};
}

bool buffers_overlap(const Buffer *a, Span in_a, const Buffer *b, Span in_b) {
    Span left = in_bytes(a, in_a), right = in_bytes(b, in_b);
    return a->array.memory == b->array.memory && left.count > 0 && right.count > 0 &&
           left.first < right.first + right.count && right.first < left.first + left.count;
}

/* One of `into` and `from` is NULL. */
static void transfer_now(lua_State *L, Span span, void *into, const void *from) {
    const Buffer *buffer = live_buffer(L);
    Context *context = buffer->array.member.context;
    Memory *memory = buffer->array.memory;
    Span bytes = in_bytes(buffer, span);
    if (bytes.count == 0)
        return;
    memory_bring_home(L, context, memory, from != NULL);
    Command command = {.label = from ? "write" : "read"};
    command_open_blocking(L, &command, context);
    cl_command_queue queue = command.queue->handle;
    cl_int code = from ? clEnqueueWriteBuffer(queue, memory->handle, CL_TRUE, bytes.first,
                                              bytes.count, from, 0, NULL, command_event(&command))
                       : clEnqueueReadBuffer(queue, memory->handle, CL_TRUE, bytes.first,
                                             bytes.count, into, 0, NULL, command_event(&command));
    command_close_blocking(L, &command, code,
                           from ? "clEnqueueWriteBuffer" : "clEnqueueReadBuffer");
}

static void read_span(lua_State *L, Span span, void *out) {
    transfer_now(L, span, out, NULL);
}

static int buffer_read(lua_State *L) {
    return contents_push(L, read_span, check_span(L, 2, live_buffer(L)->array.count), false);
}

static int buffer_read_bytes(lua_State *L) {
    return contents_push(L, read_span, check_span(L, 2, live_buffer(L)->array.count), true);
}

int buffer_get_element(lua_State *L) {
    return contents_push_element(L, read_span);
}

int buffer_set_element(lua_State *L) {
    const Array *array = &live_buffer(L)->array;
    Span span = {check_position(L, 2, array->count), 1};
    transfer_now(L, span, NULL, push_encoded(L, 3, array->type, false));
    return 0;
}

static int buffer_read_into(lua_State *L) {
    const Array *array = &live_buffer(L)->array, *host = object_live(L, 2, &host_class, "host");
    check_same_type(L, array->type, 2, "host");
    read_span(L, check_placement(L, 3, host->count, array->count), host_data(L, 2, true));
    lua_settop(L, 2);
    return 1;
}

static int buffer_write(lua_State *L) {
    const Array *array = &live_buffer(L)->array;
    lua_settop(L, 3);
    Contents contents = contents_check(L, 2, array->type, false);
    transfer_now(L, check_placement(L, 3, contents.count, array->count), NULL,
                 contents_data(L, &contents));
    lua_pushvalue(L, 1);
    return 1;
}

cl_int enqueue_pattern(cl_command_queue queue, cl_mem memory, const void *pattern, size_t size,
                       Span bytes, cl_event *event) {
    /* Drivers fill by the element, so a wide one is faster, and keeps their counters small. */
    enum { FAST_PATTERN = 16 };
    char wide[WIDEST_PATTERN];
    memcpy(wide, pattern, size);
    for (; size < FAST_PATTERN && (bytes.first | bytes.count) % (2 * size) == 0; size *= 2)
        memcpy(wide + size, wide, size);
    return clEnqueueFillBuffer(queue, memory, wide, size, bytes.first, bytes.count, 0, NULL, event);
}

static void copy_later(lua_State *L, const Buffer *to, size_t at, const Buffer *from, Span span) {
    Context *context = to->array.member.context;
    Span source = in_bytes(from, span);
    Command command = {.label = "copy"};
    command_open(L, &command, context, context->default_queue);
    cl_int code = clEnqueueCopyBuffer(
        command.queue->handle, from->array.memory->handle, to->array.memory->handle, source.first,
        in_bytes(to, (Span){at, 0}).first, source.count, 0, NULL, command_event(&command));
    command_close(L, &command, code, "clEnqueueCopyBuffer");
    context->has_implicit_work = true;
}

/* For elements that OpenCL cannot take as a pattern: write one, then keep doubling it. */
static void fill_by_doubling(lua_State *L, const Buffer *buffer, Span span, const void *element) {
    transfer_now(L, (Span){span.first, 1}, NULL, element);
    for (size_t done = 1; done < span.count; done *= 2) {
        size_t count = done < span.count - done ? done : span.count - done;
        copy_later(L, buffer, span.first + done, buffer, (Span){span.first, count});
    }
}

static int buffer_fill(lua_State *L) {
    const Buffer *buffer = live_buffer(L);
    lua_settop(L, 4);
    Span span = check_span(L, 3, buffer->array.count), bytes = in_bytes(buffer, span);
    size_t size = buffer->array.type->size;
    const void *element = push_encoded(L, 2, buffer->array.type, true);
    Context *context = live_buffer(L)->array.member.context;
    lua_pushvalue(L, 1);
    if (span.count == 0)
        return 1;

    memory_bring_home(L, context, buffer->array.memory, true);
    if (size > WIDEST_PATTERN || (size & (size - 1)) || bytes.first % size != 0) {
        fill_by_doubling(L, buffer, span, element);
        return 1;
    }
    Command command = {.label = "fill"};
    command_open(L, &command, context, context->default_queue);
    cl_int code = enqueue_pattern(command.queue->handle, buffer->array.memory->handle, element,
                                  size, bytes, command_event(&command));
    command_close(L, &command, code, "clEnqueueFillBuffer");
    context->has_implicit_work = true;
    return 1;
}

static int buffer_copy_from(lua_State *L) {
    const Buffer *to = live_buffer(L), *from = object_check(L, 2, &buffer_class, "source");
    Context *context = to->array.member.context;
    member_use(L, &from->array.member, context, "source");
    check_same_type(L, to->array.type, 2, "source");
    Span all = {0, from->array.count}, target = check_placement(L, 3, all.count, to->array.count);
    if (buffers_overlap(to, target, from, all))
        fail_code(L, CL_MEM_COPY_OVERLAP, "clEnqueueCopyBuffer",
                  "the source and the target overlap");
    if (all.count > 0) {
        memory_bring_home(L, context, to->array.memory, true);
        memory_bring_home(L, context, from->array.memory, false);
        copy_later(L, to, target.first, from, all);
    }
    lua_settop(L, 1);
    return 1;
}

static int buffer_map(lua_State *L) {
    const Buffer *buffer = live_buffer(L);
    cl_mem_flags access =
        lua_isnoneornil(L, 2) ? CL_MEM_READ_WRITE : check_choice(L, 2, access_choices, "mode");
    lua_settop(L, 1);
    lua_getiuservalue(L, 1, 2);
    Array *host = array_push(L, 1, &host_class, sizeof *host, 2);
    host->count = buffer->array.count;
    Context *context = live_buffer(L)->array.member.context;
    Memory *source = buffer->array.memory;
    Span bytes = in_bytes(buffer, (Span){0, host->count});
    bool writes = access != CL_MEM_READ_ONLY;
    memory_bring_home(L, context, source, writes);
    /* A failure raised after mapping would leave the buffer mapped until the next collection. */
    queue_finish(L, context, context->default_queue);

    Memory *mapping = array_adopt_new(L, host, context);
    mapping->access = access;
    if (bytes.count == 0)
        return 1;
    /* "w" keeps the contents too, so that elements left alone do not turn to garbage. */
    cl_int code;
    mapping->mapped = clEnqueueMapBuffer(context->default_queue->handle, source->handle, CL_TRUE,
                                         CL_MAP_READ | (writes ? CL_MAP_WRITE : 0), bytes.first,
                                         bytes.count, 0, NULL, NULL, &code);
    check_call(L, code, "clEnqueueMapBuffer");
    mapping->source = source;
    source->references++;
    source->mappings++;
    source->write_mappings += writes;
    return 1;
}

const luaL_Reg transfer_buffer_methods[] = {
    {"read", buffer_read},
    {"read_bytes", buffer_read_bytes},
    {"read_into", buffer_read_into},
    {"write", buffer_write},
    {"fill", buffer_fill},
    {"copy_from", buffer_copy_from},
    {"map", buffer_map},
    {0},
};
