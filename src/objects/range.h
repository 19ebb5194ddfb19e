/* A launch's range, read without allocating and without running any script. */
#ifndef CLBUILD_RANGE_H
#define CLBUILD_RANGE_H

#include "objects/kernel.h"

typedef struct Range {
    cl_uint dimensions;
    size_t size[3], group[3], offset[3];
    bool has_group, has_offset;
    Queue *queue;
    int wait; /* a stack index, or 0 */
} Range;

/* May leave the wait list on the stack. */
void range_read(lua_State *L, int index, const Context *context, Range *range);

static inline bool range_is_empty(const Range *range) {
    return range->size[0] == 0 || range->size[1] == 0 || range->size[2] == 0;
}

/* Supplies a group size that the kernel requires, and raises for a range it cannot run. */
void range_check(lua_State *L, Range *range, const Kernel *kernel, const Fit *fit);

#endif
