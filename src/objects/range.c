#include "objects/range.h"

/* Drivers count groups in 32 bits, and abort or wrap around beyond. */
#define MOST_GROUPS 0x1p31
#define MOST_ITEMS 0x1p40

/* One number stands for every dimension. */
static void read_extent(lua_State *L, const Range *range, size_t least, size_t sizes[3],
                        const char *what) {
    cl_uint count = check_sizes(L, lua_gettop(L), least, sizes, what);
    if (!lua_istable(L, -1))
        for (; count < range->dimensions; count++)
            sizes[count] = sizes[0];
    if (count != range->dimensions)
        fail_code(L, CL_INVALID_WORK_DIMENSION, "clEnqueueNDRangeKernel",
                  "%s has %u dimensions, but the range has %u", what, count, range->dimensions);
}

/* The key and its value are on top of the stack. */
static void read_option(lua_State *L, const Context *context, Range *range) {
    const char *const *keys = context->state->range_keys;
    const char *key = lua_type(L, -2) == LUA_TSTRING ? lua_tostring(L, -2) : NULL;
    lua_Integer axis;
    if (key == keys[RANGE_GROUP]) {
        read_extent(L, range, 1, range->group, "group");
        range->has_group = true;
    } else if (key == keys[RANGE_OFFSET]) {
        read_extent(L, range, 0, range->offset, "offset");
        range->has_offset = true;
    } else if (key == keys[RANGE_QUEUE]) {
        const QueueObject *queue = object_check(L, -1, &queue_class, "queue");
        member_use(L, &queue->member, context, "queue");
        range->queue = queue->queue;
    } else if (key == keys[RANGE_WAIT]) {
        range->wait = lua_gettop(L) - 2;
        lua_copy(L, -1, range->wait);
    } else if (!to_integer(L, -2, &axis) || axis < 1 || axis > range->dimensions) {
        fail_unknown_option(L, -2, range_key_names);
    }
}

void range_read(lua_State *L, int index, const Context *context, Range *range) {
    *range = (Range){.size = {1, 1, 1}, .group = {1, 1, 1}, .queue = context->default_queue};
    range->dimensions = check_sizes(L, index, 0, range->size, "range (the first argument)");
    if (!lua_istable(L, index))
        return;
    lua_pushnil(L); /* a slot for the wait list */
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1))
        read_option(L, context, range);
}

static Phrase extent(const size_t sizes[3], cl_uint dimensions) {
    return dimensions == 1   ? phrase("%zu", sizes[0])
           : dimensions == 2 ? phrase("%zu x %zu", sizes[0], sizes[1])
                             : phrase("%zu x %zu x %zu", sizes[0], sizes[1], sizes[2]);
}

static void require_group(lua_State *L, Range *range, const Kernel *kernel,
                          const size_t required[3]) {
    if (range->has_group && memcmp(range->group, required, sizeof range->group) != 0)
        fail_code(L, CL_INVALID_WORK_GROUP_SIZE, "clEnqueueNDRangeKernel",
                  "%s requires groups of %s (reqd_work_group_size), got %s", kernel->name,
                  extent(required, 3).text, extent(range->group, 3).text);
    memcpy(range->group, required, sizeof range->group);
    range->has_group = true;
}

static void check_group(lua_State *L, const Range *range, const Kernel *kernel, const Fit *fit) {
    const Device *device = range->queue->device;
    const size_t *group = range->group;
    double items = (double)group[0] * (double)group[1] * (double)group[2];
    if (items > (double)fit->most_items)
        fail_code(L, CL_INVALID_WORK_GROUP_SIZE, "clEnqueueNDRangeKernel",
                  "a group of %s has %.0f work items, but %s allows at most %zu on %s",
                  extent(group, range->dimensions).text, items, kernel->name, fit->most_items,
                  device->name.text);
    for (cl_uint axis = 0; axis < 3; axis++) {
        cl_uint shown = axis < range->dimensions ? range->dimensions : 3;
        if (group[axis] > device->max_item_sizes[axis])
            fail_code(L, CL_INVALID_WORK_ITEM_SIZE, "clEnqueueNDRangeKernel",
                      "a group of %s is %zu in dimension %u, but %s allows at most %zu",
                      extent(group, shown).text, group[axis], axis + 1, device->name.text,
                      device->max_item_sizes[axis]);
        if (range->size[axis] % group[axis] != 0)
            fail_code(L, CL_INVALID_WORK_GROUP_SIZE, "clEnqueueNDRangeKernel",
                      "%s: the group size %s does not divide the range %s; round the range up and "
                      "have the kernel skip the extra work items",
                      kernel->name, extent(group, shown).text, extent(range->size, shown).text);
    }
}

void range_check(lua_State *L, Range *range, const Kernel *kernel, const Fit *fit) {
    if (fit->required_group[0])
        require_group(L, range, kernel, fit->required_group);
    if (range->has_group)
        check_group(L, range, kernel, fit);

    const size_t *size = range->size, *group = range->group;
    if (range->dimensions == 1 && size[0] <= INT32_MAX && !range->has_offset)
        return;
    double items = (double)size[0] * (double)size[1] * (double)size[2];
    double groups = items / ((double)group[0] * (double)group[1] * (double)group[2]);
    double last_id = range->queue->device->address_bits < 64 ? 0x1p32 : 0x1p63;
    bool fits = items <= MOST_ITEMS && (!range->has_group || groups < MOST_GROUPS);
    for (int axis = 0; axis < 3; axis++)
        fits &= (double)size[axis] + (double)range->offset[axis] < last_id;
    if (!fits)
        fail_code(L, CL_INVALID_GLOBAL_WORK_SIZE, "clEnqueueNDRangeKernel",
                  "the range %s at offset %s is too large: the limits are 2^40 work items, 2^31 "
                  "groups, and ids that fit the device's size_t",
                  extent(size, range->dimensions).text,
                  extent(range->offset, range->dimensions).text);
}
