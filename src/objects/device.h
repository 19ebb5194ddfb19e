#ifndef CLBUILD_DEVICE_H
#define CLBUILD_DEVICE_H

#include "base/info.h"

/* What allocations and launches are checked against, asked once for each context. */
typedef struct Device {
    cl_device_id id;
    Phrase name;
    size_t max_item_sizes[3];
    cl_ulong local_bytes, constant_bytes, allocation_bytes;
    cl_uint address_bits, alignment_bits;
} Device;

extern const Class device_class;
extern const InfoSource device_info;

void device_measure(lua_State *L, cl_device_id id, Device *device);
cl_device_id device_check(lua_State *L, int index);
void device_push_list(lua_State *L, const cl_device_id *ids, size_t count);

/* Pushes scratch memory with the handles in the list of devices at `index`. */
cl_device_id *device_check_list(lua_State *L, int index, cl_uint *count);

#endif
