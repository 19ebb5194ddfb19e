#include "runtime/region.h"

#include "runtime/memory.h"

/* An end as the driver takes it: the first dimension is in bytes. */
typedef struct Placement {
    const Memory *memory;
    size_t origin[3], row_pitch, plane_pitch;
} Placement;

/* Fails if the region does not lie within the end's array. */
static Status place(const End *end, const size_t size[3], Placement *placed) {
    const View *view = end->view;
    size_t shape[3];
    /* In doubles, which cannot wrap around, and are exact at any size that memory has. */
    double last = 0, stride = 1;
    for (int axis = 0; axis < 3; axis++) {
        size_t reach = end->origin[axis] - 1 + size[axis];
        shape[axis] = end->shape[axis] ? end->shape[axis] : reach;
        if (reach > shape[axis])
            return failure(
                "argument",
                "%s: the region reaches %zu in dimension %d, out of bounds for a shape of %zu",
                end->name, reach, axis + 1, shape[axis]);
        last += stride * (double)(axis == 0 ? reach : reach - 1);
        stride *= (double)shape[axis];
        placed->origin[axis] = end->origin[axis] - 1;
    }
    if (last > (double)view->count || (double)shape[0] * (double)shape[1] > 0x1p48)
        return failure("argument",
                       "%s: the transfer reaches element %.0f, out of bounds for %s of %zu",
                       end->name, last, end->described.text, view->count);
    placed->memory = view->memory;
    placed->row_pitch = shape[0] * view->type->size;
    placed->plane_pitch = placed->row_pitch * shape[1];
    placed->origin[0] = view->offset + placed->origin[0] * view->type->size;
    return NULL;
}

static Status use_end(const Region *region, const End *end, const Command *command,
                      Placement *placed) {
    Memory *memory = end->view->memory;
    bool writes = end == &region->to;
    TRY(place(end, region->size, placed));
    TRY(end->is_host ? memory_check_host_access(memory, writes)
                     : memory_check_unmapped(memory, writes));
    memory->used_by_other_queue |= command->queue != command->context->default_queue;
    return NULL;
}

static Status submit_run(const Region *region, const Placement *to, const Placement *from,
                         size_t bytes, Command *command) {
    size_t at = to->origin[0], start = from->origin[0];
    cl_command_queue queue = command->queue->handle;
    cl_uint count = command->wait_count;
    const cl_event *waits = command->wait_list;
    cl_event *done = command_event(command);
    if (bytes == 0)
        return command_close(command, clEnqueueMarkerWithWaitList(queue, count, waits, done),
                             "clEnqueueMarkerWithWaitList");
    if (region->to.is_host)
        return command_close(command,
                             clEnqueueReadBuffer(queue, from->memory->handle, CL_FALSE, start,
                                                 bytes, (char *)to->memory->mapped + at, count,
                                                 waits, done),
                             "clEnqueueReadBuffer");
    if (region->from.is_host)
        return command_close(command,
                             clEnqueueWriteBuffer(queue, to->memory->handle, CL_FALSE, at, bytes,
                                                  (char *)from->memory->mapped + start, count,
                                                  waits, done),
                             "clEnqueueWriteBuffer");
    return command_close(command,
                         clEnqueueCopyBuffer(queue, from->memory->handle, to->memory->handle, start,
                                             at, bytes, count, waits, done),
                         "clEnqueueCopyBuffer");
}

static Status submit_rectangle(const Region *region, const Placement *to, const Placement *from,
                               const size_t size[3], Command *command) {
    const Memory *target = to->memory, *source = from->memory;
    cl_command_queue queue = command->queue->handle;
    cl_uint count = command->wait_count;
    const cl_event *waits = command->wait_list;
    cl_event *done = command_event(command);
    if (region->to.is_host) {
        cl_int code = clEnqueueReadBufferRect(
            queue, source->handle, CL_FALSE, from->origin, to->origin, size, from->row_pitch,
            from->plane_pitch, to->row_pitch, to->plane_pitch, target->mapped, count, waits, done);
        return command_close(command, code, "clEnqueueReadBufferRect");
    }
    if (region->from.is_host) {
        cl_int code =
            clEnqueueWriteBufferRect(queue, target->handle, CL_FALSE, to->origin, from->origin,
                                     size, to->row_pitch, to->plane_pitch, from->row_pitch,
                                     from->plane_pitch, source->mapped, count, waits, done);
        return command_close(command, code, "clEnqueueWriteBufferRect");
    }
    cl_int code = clEnqueueCopyBufferRect(queue, source->handle, target->handle, from->origin,
                                          to->origin, size, from->row_pitch, from->plane_pitch,
                                          to->row_pitch, to->plane_pitch, count, waits, done);
    return command_close(command, code, "clEnqueueCopyBufferRect");
}

Status region_submit(const Region *region, Command *command) {
    const End *to = &region->to, *from = &region->from;
    Placement target = {0}, source = {0};
    TRY(use_end(region, to, command, &target));
    TRY(use_end(region, from, command, &source));
    if (to->is_host || from->is_host)
        command->held = (to->is_host ? to : from)->view->memory;
    else if (!region->is_rectangle &&
             views_overlap(to->view, (Span){to->origin[0] - 1, region->size[0]}, from->view,
                           (Span){from->origin[0] - 1, region->size[0]}))
        return failure_code(CL_MEM_COPY_OVERLAP, "clEnqueueCopyBuffer",
                            "the source and the target overlap");

    size_t size[3] = {region->size[0] * to->view->type->size, region->size[1], region->size[2]};
    TRY(command_open(command));
    return region->is_rectangle ? submit_rectangle(region, &target, &source, size, command)
                                : submit_run(region, &target, &source, size[0], command);
}
