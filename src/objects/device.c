#include "objects/device.h"

#include "base/scratch.h"
#include "objects/platform.h"

static void query(lua_State *L, cl_device_id id, cl_uint parameter, size_t size, void *value) {
    check_call(L, clGetDeviceInfo(id, parameter, size, value, NULL), "clGetDeviceInfo");
}

void device_measure(lua_State *L, cl_device_id id, Device *device) {
    char name[1024] = "";
    size_t item_sizes[16] = {0};
    device->id = id;
    query(L, id, CL_DEVICE_NAME, sizeof name - 1, name);
    query(L, id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof item_sizes, item_sizes);
    query(L, id, CL_DEVICE_LOCAL_MEM_SIZE, sizeof(cl_ulong), &device->local_bytes);
    query(L, id, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, sizeof(cl_ulong), &device->constant_bytes);
    query(L, id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof(cl_ulong), &device->allocation_bytes);
    query(L, id, CL_DEVICE_ADDRESS_BITS, sizeof(cl_uint), &device->address_bits);
    query(L, id, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof(cl_uint), &device->alignment_bits);
    for (size_t end = strlen(name); end > 0 && name[end - 1] == ' '; end--)
        name[end - 1] = '\0';
    device->name = phrase("%s", name + strspn(name, " "));
    memcpy(device->max_item_sizes, item_sizes, sizeof device->max_item_sizes);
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

cl_device_id *device_check_list(lua_State *L, int index, cl_uint *count) {
    *count = (cl_uint)check_list(L, index, "devices");
    cl_device_id *ids = scratch_push(L, *count * sizeof(cl_device_id));
    for (cl_uint i = 0; i < *count; i++) {
        lua_rawgeti(L, index, i + 1);
        ids[i] = device_check(L, -1);
        lua_pop(L, 1);
    }
    return ids;
}

static int push_related(lua_State *L, cl_uint parameter, const Class *class) {
    void *id = NULL;
    query(L, device_check(L, 1), parameter, sizeof id, &id);
    if (id)
        info_push_object(L, class, id);
    return id != NULL;
}

static int get_platform(lua_State *L) {
    return push_related(L, CL_DEVICE_PLATFORM, &platform_class);
}

static int get_parent_device(lua_State *L) {
    return push_related(L, CL_DEVICE_PARENT_DEVICE, &device_class);
}

static int device_all_info(lua_State *L) {
    return info_push_all(L, &device_class);
}

const Class device_class = {
    .name = "device",
    .methods = (const luaL_Reg[]){{"info", device_all_info}, {0}},
    .fields =
        (const luaL_Reg[]){{"platform", get_platform}, {"parent_device", get_parent_device}, {0}},
};
