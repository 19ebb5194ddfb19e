#include "bind/platform.h"

#include "bind/device.h"
#include "marshal/scratch.h"

/* The loader's answer when no driver is installed. */
enum { PLATFORM_NOT_FOUND = -1001 };

#define QUERY(name, shape)                                                                         \
    { #name, CL_PLATFORM_##name, INFO_##shape, NULL }

static const InfoQuery queries[] = {
    QUERY(NAME, TEXT),
    QUERY(VENDOR, TEXT),
    QUERY(VERSION, TEXT),
    QUERY(PROFILE, TEXT),
    QUERY(EXTENSIONS, WORDS),
    QUERY(HOST_TIMER_RESOLUTION, NUMBER),
    QUERY(NUMERIC_VERSION, VERSION),
    QUERY(EXTENSIONS_WITH_VERSION, VERSIONED),
    {0},
};

static cl_int get_info(void *id, cl_uint parameter, size_t size, void *value, size_t *size_out) {
    return clGetPlatformInfo(id, parameter, size, value, size_out);
}

const InfoSource platform_info = {&platform_class, "clGetPlatformInfo", get_info, queries};

static int list_platforms(lua_State *L) {
    check(L, process_enter_driver());
    cl_uint count = 0;
    cl_int code = clGetPlatformIDs(0, NULL, &count);
    if (code != PLATFORM_NOT_FOUND)
        check_call(L, code, "clGetPlatformIDs");
    cl_platform_id *ids = scratch_push(L, count * sizeof(cl_platform_id));
    if (count > 0)
        check_call(L, clGetPlatformIDs(count, ids, NULL), "clGetPlatformIDs");
    lua_newtable(L);
    for (cl_uint i = 0; i < count; i++) {
        info_push_object(L, &platform_class, ids[i]);
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

static int get_devices(lua_State *L) {
    const InfoObject *self = lua_touserdata(L, 1);
    cl_uint count = 0;
    cl_int code = clGetDeviceIDs(self->id, CL_DEVICE_TYPE_ALL, 0, NULL, &count);
    if (code == CL_DEVICE_NOT_FOUND)
        count = 0;
    else
        check_call(L, code, "clGetDeviceIDs");
    cl_device_id *ids = scratch_push(L, count * sizeof(cl_device_id));
    if (count > 0)
        check_call(L, clGetDeviceIDs(self->id, CL_DEVICE_TYPE_ALL, count, ids, NULL),
                   "clGetDeviceIDs");
    device_push_list(L, ids, count);
    return 1;
}

static int platform_of(lua_State *L) {
    info_push_object(L, &platform_class, device_platform(L, 1));
    return 1;
}

static int platform_all_info(lua_State *L) {
    return info_push_all(L, &platform_class);
}

const Class platform_class = {
    .name = "platform",
    .methods = (const luaL_Reg[]){{"info", platform_all_info}, {0}},
    .fields = (const luaL_Reg[]){{"devices", get_devices}, {0}},
};

const luaL_Reg platform_functions[] = {
    {"platforms", list_platforms}, {"platform_of", platform_of}, {0}};
