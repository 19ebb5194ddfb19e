/* Moving a buffer's elements on the default queue, after any other queue that has used it. */
#ifndef CLBUILD_TRANSFER_H
#define CLBUILD_TRANSFER_H

#include "runtime/model.h"

/* The sizes of the context's `small_reads` and `stages`. */
enum { SMALL_READ_BYTES = 16 << 10, STAGES_BYTES = 8 << 20 };

/* These three block. The last needs the context's `stages`. */
Status transfer_read(Context *context, const View *buffer, Span span, void *into);
Status transfer_write(Context *context, const View *buffer, Span span, const void *from);
Status transfer_write_in_stages(Context *context, const View *buffer, Span span, const char *from);

/* Whether OpenCL can fill the span. If not, a fill writes one element, and the second function then
 * keeps doubling it. */
bool transfer_has_pattern(const View *buffer, Span span);
Status transfer_spread(Context *context, const View *buffer, Span span);

Status transfer_fill(Context *context, const View *buffer, Span span, const void *element);

/* Copies all of `from` to position `at`. The two have one element type. */
Status transfer_copy(Context *context, const View *to, size_t at, const View *from);
Status transfer_check_copy(const View *to, size_t at, const View *from);

/* Makes `mapping`, a new memory whose access says how, the host's window on part of the buffer. */
Status transfer_map(Context *context, const View *buffer, Span span, Memory *mapping);

/* Whether a mapping saves a copy. A trace would not show it. */
static inline bool transfer_prefers_mapping(const Context *context) {
    return device_is_local_cpu(context->default_queue->device) && !context->trace;
}

static inline bool transfer_prefers_stages(const Context *context, size_t bytes) {
    return bytes >= 64 << 20 && context->default_queue->device->quirks.stages_writes_slowly &&
           !context->trace;
}

#endif
