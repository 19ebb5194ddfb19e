/* The class device. */
#ifndef CLBUILD_BIND_DEVICE_H
#define CLBUILD_BIND_DEVICE_H

#include "marshal/info.h"
#include "runtime/program.h"

extern const Class device_class;
extern const InfoSource device_info;

cl_device_id device_check(lua_State *L, int index);

/* Raises unless the device is one of the context's. */
const Device *device_in_context(lua_State *L, const Context *context, cl_device_id id);

void device_push_list(lua_State *L, const cl_device_id *ids, size_t count);

/* Reads the list of devices at `index` into scratch memory, which it pushes. */
Devices device_check_list(lua_State *L, int index);

/* The handle of the platform of the device at `index`. */
void *device_platform(lua_State *L, int index);

#endif
