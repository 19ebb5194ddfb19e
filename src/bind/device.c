#include "bind/device.h"

#include "bind/device_info.h"
#include "marshal/scratch.h"

const Device *device_in_context(lua_State *L, const Context *context, cl_device_id id) {
    const Device *device;
    check(L, device_find(context->devices, context->device_count, id, &device));
    return device;
}

cl_device_id device_check(lua_State *L, int index) {
    const InfoObject *device = object_live(L, index, &device_class, "device");
    return device->id;
}

void device_push_list(lua_State *L, const cl_device_id *ids, size_t count) {
    lua_newtable(L);
    for (size_t i = 0; i < count; i++) {
        info_push_object(L, &device_class, ids[i]);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
}

Devices device_check_list(lua_State *L, int index) {
    cl_uint count = (cl_uint)check_list(L, index, "devices");
    cl_device_id *ids = scratch_push(L, count * sizeof(cl_device_id));
    for (cl_uint i = 0; i < count; i++) {
        lua_rawgeti(L, index, i + 1);
        ids[i] = device_check(L, -1);
        lua_pop(L, 1);
    }
    return (Devices){ids, count};
}

void *device_platform(lua_State *L, int index) {
    void *id = NULL;
    check(L, device_query(device_check(L, index), CL_DEVICE_PLATFORM, sizeof id, &id));
    return id;
}

static int get_parent_device(lua_State *L) {
    void *id = NULL;
    check(L, device_query(device_check(L, 1), CL_DEVICE_PARENT_DEVICE, sizeof id, &id));
    if (id)
        info_push_object(L, &device_class, id);
    return id != NULL;
}

static cl_int get_info(void *id, cl_uint parameter, size_t size, void *value, size_t *size_out) {
    return clGetDeviceInfo(id, parameter, size, value, size_out);
}

const InfoSource device_info = {&device_class, "clGetDeviceInfo", get_info, device_queries};

static int device_all_info(lua_State *L) {
    return info_push_all(L, &device_class);
}

const Class device_class = {
    .name = "device",
    .methods = (const luaL_Reg[]){{"info", device_all_info}, {0}},
    .fields = (const luaL_Reg[]){{"parent_device", get_parent_device}, {0}},
};
