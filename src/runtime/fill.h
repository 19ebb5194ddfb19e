/* clEnqueueFillBuffer, for spans of any length and at any offset. A pattern's size is a power of
 * two up to 128, and divides the span's start and length. */
#ifndef CLBUILD_FILL_H
#define CLBUILD_FILL_H

#include "runtime/model.h"

enum { WIDEST_PATTERN = 128 };

typedef struct Fill {
    cl_mem memory;
    const void *pattern;
    size_t pattern_size;
    Span bytes;
    cl_event *first_piece; /* optional; gets the first piece's event, if there are several */
} Fill;

/* The last three arguments are the driver's. */
cl_int fill_enqueue(const Queue *queue, Fill fill, cl_uint wait_count, const cl_event *wait_list,
                    cl_event *event);

#endif
