/* Moving a buffer's elements on the default queue, after any other queue that has used it. */
#ifndef CLBUILD_TRANSFER_H
#define CLBUILD_TRANSFER_H

#include "runtime/model.h"

/* These two block. */
Status transfer_read(Context *context, const View *buffer, Span span, void *into);
Status transfer_write(Context *context, const View *buffer, Span span, const void *from);

Status transfer_fill(Context *context, const View *buffer, Span span, const void *element);

/* Copies all of `from` to position `at`. The two have one element type. */
Status transfer_copy(Context *context, const View *to, size_t at, const View *from);

/* Makes `mapping`, a new memory whose access says how, the host's window on part of the buffer. */
Status transfer_map(Context *context, const View *buffer, Span span, Memory *mapping);

/* Whether a mapping saves a copy that is worth its own cost. A trace would not show it. */
static inline bool transfer_prefers_mapping(const Context *context, size_t bytes) {
    const Device *device = context->default_queue->device;
    return bytes >= 1 << 20 && device->is_cpu && !device->is_remote && !context->trace;
}

/* Repeats a pattern, whose size is a power of two up to 128, over a span of bytes. */
cl_int enqueue_pattern(cl_command_queue queue, cl_mem memory, const void *pattern, size_t size,
                       Span bytes, cl_event *event);

#endif
