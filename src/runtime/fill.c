#include "runtime/fill.h"

#include "runtime/release.h"

#define PIECE_BYTES ((size_t)1 << 30)
#define FARTHEST_ELEMENT ((size_t)1 << 30) /* well within 31 bits */

/* Drivers fill by the element, so a wide one is faster, and keeps their counters small. */
static void widen(Fill *fill, char *room) {
    enum { FAST_PATTERN = 16 };
    size_t size = fill->pattern_size;
    fill->pattern = memcpy(room, fill->pattern, size);
    for (; size < FAST_PATTERN && (fill->bytes.first | fill->bytes.count) % (2 * size) == 0;
         size *= 2)
        memcpy(room + size, room, size);
    fill->pattern_size = size;
}

/* Makes it the same fill of a new sub-buffer, which starts shortly before its span. */
static cl_int move_to_window(Fill *fill) {
    enum { ANY_ALIGNMENT = 1 << 20 };
    cl_mem parent = NULL;
    size_t start = 0;
    cl_int code = clGetMemObjectInfo(fill->memory, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem),
                                     &parent, NULL);
    if (code == CL_SUCCESS)
        code = clGetMemObjectInfo(fill->memory, CL_MEM_OFFSET, sizeof start, &start, NULL);
    if (code != CL_SUCCESS)
        return code;
    start += fill->bytes.first;
    fill->bytes.first = start % ANY_ALIGNMENT;
    cl_buffer_region region = {start - fill->bytes.first, fill->bytes.first + fill->bytes.count};
    fill->memory = clCreateSubBuffer(parent ? parent : fill->memory, 0,
                                     CL_BUFFER_CREATE_TYPE_REGION, &region, &code);
    return code;
}

static cl_int enqueue_piece(const Queue *queue, Fill fill, cl_uint wait_count,
                            const cl_event *wait_list, cl_event *event) {
    bool is_too_far = queue->device->quirks.fills_count_in_31_bits &&
                      (fill.bytes.first + fill.bytes.count) / fill.pattern_size > FARTHEST_ELEMENT;
    cl_int code = is_too_far ? move_to_window(&fill) : CL_SUCCESS;
    if (code != CL_SUCCESS)
        return code;
    code = clEnqueueFillBuffer(queue->handle, fill.memory, fill.pattern, fill.pattern_size,
                               fill.bytes.first, fill.bytes.count, wait_count, wait_list, event);
    if (is_too_far)
        release_memory(fill.memory);
    return code;
}

cl_int fill_enqueue(const Queue *queue, Fill fill, cl_uint wait_count, const cl_event *wait_list,
                    cl_event *event) {
    char room[WIDEST_PATTERN];
    widen(&fill, room);
    if (fill.bytes.count <= PIECE_BYTES)
        return enqueue_piece(queue, fill, wait_count, wait_list, event);
    Fill piece = fill, rest = fill;
    piece.bytes.count = PIECE_BYTES;
    rest.bytes = (Span){fill.bytes.first + PIECE_BYTES, fill.bytes.count - PIECE_BYTES};
    rest.first_piece = NULL;
    cl_event filled = NULL;
    cl_int code = fill_enqueue(queue, piece, wait_count, wait_list, &filled);
    if (code != CL_SUCCESS)
        return code;
    code = fill_enqueue(queue, rest, 1, &filled, event);
    if (fill.first_piece)
        *fill.first_piece = filled;
    else
        clReleaseEvent(filled);
    return code;
}
