/* A launch's range of work items, and whether a kernel can run it. */
#ifndef CLBUILD_RANGE_H
#define CLBUILD_RANGE_H

#include "runtime/kernel.h"

/* Sizes beyond its dimensions are 1, and so is the group unless one is given. */
typedef struct Range {
    cl_uint dimensions;
    size_t size[3], group[3], offset[3];
    bool has_group, has_offset;
} Range;

static inline bool range_is_empty(const Range *range) {
    return range->size[0] == 0 || range->size[1] == 0 || range->size[2] == 0;
}

/* Supplies a group size that the kernel requires, and fails for a range that it cannot run. */
Status range_check(Range *range, const Kernel *kernel, const Device *device);

#endif
