/* queue:write, queue:read and queue:copy: transfers that return an event and do not wait. */
#include "objects/command.h"
#include "objects/contents.h"
#include "objects/host.h"
#include "objects/transfer.h"

/* One end of a transfer: a box within an array that is laid out in rows and planes. */
typedef struct End {
    const char *name; /* "to" or "from", which is also the option that gives its position */
    int index;
    const Array *array;
    bool is_host;
    size_t origin[3], shape[3];
    size_t byte_origin[3], row_pitch, plane_pitch;
} End;

typedef struct Transfer {
    End to, from;
    size_t region[3];
    bool is_rectangle;
} Transfer;

enum { OPTIONS = 4 };

static void read_triple(lua_State *L, const char *key, size_t least, size_t triple[3]) {
    if (option_push(L, OPTIONS, key))
        check_sizes(L, lua_gettop(L), least, triple, key);
    lua_pop(L, 1);
}

static End read_end(lua_State *L, const char *name, int index, const Class *class) {
    End end = {.name = name,
               .index = index,
               .array = object_check(L, index, class, class->name),
               .is_host = class == &host_class,
               .origin = {1, 1, 1}};
    read_triple(L, name, 1, end.origin);
    read_triple(L, phrase("%s_shape", name).text, 1, end.shape);
    return end;
}

static size_t elements_left(const End *end) {
    return end->origin[0] <= end->array->count ? end->array->count - end->origin[0] + 1 : 0;
}

/* Without a shape, the array is as wide and as high as it has to be for the region. */
static void place(lua_State *L, End *end, const Transfer *transfer) {
    const size_t *region = transfer->region;
    size_t count = end->array->count, size = end->array->type->size;
    /* In doubles, which cannot wrap around, and are exact at any size that memory has. */
    double last = 0, stride = 1;
    for (int axis = 0; axis < 3; axis++) {
        size_t reach = end->origin[axis] - 1 + region[axis];
        if (!end->shape[axis])
            end->shape[axis] = reach;
        if (reach > end->shape[axis])
            fail(L, "argument",
                 "%s: the region reaches %zu in dimension %d, out of bounds for a shape of %zu",
                 end->name, reach, axis + 1, end->shape[axis]);
        last += stride * (double)(axis == 0 ? reach : reach - 1);
        stride *= (double)end->shape[axis];
        end->byte_origin[axis] = end->origin[axis] - 1;
    }
    if (last > (double)count || (double)end->shape[0] * (double)end->shape[1] > 0x1p48)
        fail(L, "argument", "%s: the transfer reaches element %.0f, out of bounds for %s of %zu",
             end->name, last, describe(L, end->index).text, count);
    end->row_pitch = end->shape[0] * size;
    end->plane_pitch = end->row_pitch * end->shape[1];
    end->byte_origin[0] *= size;
    if (!end->is_host)
        end->byte_origin[0] += ((const Buffer *)end->array)->offset;
}

static Transfer read_transfer(lua_State *L, int to, const Class *to_class, int from,
                              const Class *from_class) {
    options_check(L, OPTIONS,
                  (const char *const[]){"wait", "to", "from", "count", "region", "to_shape",
                                        "from_shape", NULL});
    Transfer transfer = {.region = {0, 1, 1}};
    transfer.to = read_end(L, "to", to, to_class);
    transfer.from = read_end(L, "from", from, from_class);
    transfer.is_rectangle = option_push(L, OPTIONS, "region");
    lua_pop(L, 1);

    const End *whole = transfer.to.is_host ? &transfer.to : &transfer.from;
    size_t count = option_size(L, OPTIONS, "count", 0, SIZE_MAX);
    if (transfer.is_rectangle && count != SIZE_MAX)
        fail(L, "argument", "give either count or region, not both");
    transfer.region[0] = count != SIZE_MAX ? count : elements_left(whole);
    read_triple(L, "region", 1, transfer.region);
    for (int axis = 1; axis < 3 && !transfer.is_rectangle; axis++)
        if (transfer.to.origin[axis] > 1 || transfer.from.origin[axis] > 1)
            fail(L, "argument", "a position in two or three dimensions needs a region");
    return transfer;
}

static void use_end(lua_State *L, End *end, const Transfer *transfer, const QueueObject *queue) {
    const Array *array = end->array;
    Memory *memory = array->memory;
    bool writes = end == &transfer->to;
    member_use(L, &array->member, queue->member.context, array->member.object.class->name);
    place(L, end, transfer);
    if (end->is_host)
        host_check_access(L, array, writes);
    else
        memory_check_unmapped(L, memory, writes, NULL);
    memory->left_default_queue |= queue->queue != queue->member.context->default_queue;
}

static Outcome enqueue_run(const Transfer *transfer, Command *command) {
    const Memory *to = transfer->to.array->memory, *from = transfer->from.array->memory;
    size_t at = transfer->to.byte_origin[0], start = transfer->from.byte_origin[0],
           bytes = transfer->region[0];
    cl_command_queue queue = command->queue->handle;
    cl_uint count = command->wait_count;
    const cl_event *waits = command->wait_list;
    cl_event *done = command_event(command);
    if (bytes == 0)
        return (Outcome){clEnqueueMarkerWithWaitList(queue, count, waits, done),
                         "clEnqueueMarkerWithWaitList"};
    if (transfer->to.is_host)
        return (Outcome){clEnqueueReadBuffer(queue, from->handle, CL_FALSE, start, bytes,
                                             (char *)to->mapped + at, count, waits, done),
                         "clEnqueueReadBuffer"};
    if (transfer->from.is_host)
        return (Outcome){clEnqueueWriteBuffer(queue, to->handle, CL_FALSE, at, bytes,
                                              (char *)from->mapped + start, count, waits, done),
                         "clEnqueueWriteBuffer"};
    return (Outcome){
        clEnqueueCopyBuffer(queue, from->handle, to->handle, start, at, bytes, count, waits, done),
        "clEnqueueCopyBuffer"};
}

static Outcome enqueue_rectangle(const Transfer *transfer, Command *command) {
    const End *to = &transfer->to, *from = &transfer->from;
    const Memory *target = to->array->memory, *source = from->array->memory;
    cl_command_queue queue = command->queue->handle;
    cl_uint count = command->wait_count;
    const cl_event *waits = command->wait_list;
    cl_event *done = command_event(command);
    if (to->is_host)
        return (Outcome){clEnqueueReadBufferRect(queue, source->handle, CL_FALSE, from->byte_origin,
                                                 to->byte_origin, transfer->region, from->row_pitch,
                                                 from->plane_pitch, to->row_pitch, to->plane_pitch,
                                                 target->mapped, count, waits, done),
                         "clEnqueueReadBufferRect"};
    if (from->is_host)
        return (Outcome){clEnqueueWriteBufferRect(
                             queue, target->handle, CL_FALSE, to->byte_origin, from->byte_origin,
                             transfer->region, to->row_pitch, to->plane_pitch, from->row_pitch,
                             from->plane_pitch, source->mapped, count, waits, done),
                         "clEnqueueWriteBufferRect"};
    return (Outcome){clEnqueueCopyBufferRect(queue, source->handle, target->handle,
                                             from->byte_origin, to->byte_origin, transfer->region,
                                             from->row_pitch, from->plane_pitch, to->row_pitch,
                                             to->plane_pitch, count, waits, done),
                     "clEnqueueCopyBufferRect"};
}

static void check_no_overlap(lua_State *L, const Transfer *transfer) {
    const End *to = &transfer->to, *from = &transfer->from;
    Span target = {to->origin[0] - 1, transfer->region[0]},
         source = {from->origin[0] - 1, target.count};
    if (buffers_overlap((const Buffer *)to->array, target, (const Buffer *)from->array, source))
        fail_code(L, CL_MEM_COPY_OVERLAP, "clEnqueueCopyBuffer",
                  "the source and the target overlap");
}

static int enqueue(lua_State *L, const char *label, int to, const Class *to_class, int from,
                   const Class *from_class) {
    object_check(L, 1, &queue_class, NULL);
    lua_settop(L, OPTIONS);
    Transfer transfer = read_transfer(L, to, to_class, from, from_class);
    option_push(L, OPTIONS, "wait");
    Command command = {.label = label, .wait = OPTIONS + 1, .event = event_push(L, 1)};

    const QueueObject *queue = object_live(L, 1, &queue_class, NULL);
    use_end(L, &transfer.to, &transfer, queue);
    use_end(L, &transfer.from, &transfer, queue);
    check_same_type(L, transfer.to.array->type, from, "source");
    if (transfer.to.is_host || transfer.from.is_host)
        command.held = (transfer.to.is_host ? transfer.to : transfer.from).array->memory;
    else if (!transfer.is_rectangle)
        check_no_overlap(L, &transfer);
    transfer.region[0] *= transfer.to.array->type->size;

    command_open(L, &command, queue->member.context, queue->queue);
    Outcome outcome =
        (transfer.is_rectangle ? enqueue_rectangle : enqueue_run)(&transfer, &command);
    command_close(L, &command, outcome.code, outcome.call);
    return 1;
}

static int queue_write(lua_State *L) {
    return enqueue(L, "write", 2, &buffer_class, 3, &host_class);
}

static int queue_read(lua_State *L) {
    return enqueue(L, "read", 3, &host_class, 2, &buffer_class);
}

static int queue_copy(lua_State *L) {
    return enqueue(L, "copy", 2, &buffer_class, 3, &buffer_class);
}

const luaL_Reg transfer_queue_methods[] = {
    {"write", queue_write}, {"read", queue_read}, {"copy", queue_copy}, {0}};
