#include "objects/kernel.h"

#include "objects/arguments.h"
#include "objects/launch.h"
#include "objects/program.h"

static const Choice parameter_kinds[] = {
    {"unknown", PARAMETER_UNKNOWN},
    {"value", PARAMETER_VALUE},
    {"pointer", PARAMETER_POINTER},
    {"local", PARAMETER_LOCAL},
    {"image", PARAMETER_IMAGE},
    {"sampler", PARAMETER_SAMPLER},
    {0},
};

/* The table keeps the string alive. */
static const char *text_field(lua_State *L, int table, const char *key) {
    lua_getfield(L, table, key);
    const char *text = lua_tostring(L, -1);
    lua_pop(L, 1);
    return text;
}

const char *kernel_push_text(lua_State *L, const char *key) {
    lua_getiuservalue(L, 1, KERNEL_DESCRIPTION);
    return text_field(L, -1, key);
}

static void read_parameter(lua_State *L, int entry, Parameter *parameter) {
    const char *element = text_field(L, entry, "element");
    *parameter = (Parameter){
        .kind = (ParameterKind)option_choice(L, entry, "kind", parameter_kinds, PARAMETER_UNKNOWN),
        .type = element ? type_named(element) : NULL,
        .any_type = element && strcmp(element, "void") == 0,
        .read_only = option_flag(L, entry, "read_only", false),
        .write_only = option_flag(L, entry, "write_only", false),
        .in_constant_space = option_flag(L, entry, "in_constant_space", false),
        .name = text_field(L, entry, "name"),
        .declaration = text_field(L, entry, "declaration"),
        .type_name = element,
    };
}

static void query(lua_State *L, const Kernel *kernel, cl_device_id id, cl_uint what, size_t size,
                  void *value) {
    check_call(L, clGetKernelWorkGroupInfo(kernel->handle, id, what, size, value, NULL),
               "clGetKernelWorkGroupInfo");
}

static void measure_fit(lua_State *L, Kernel *kernel, cl_device_id id, bool is_understated) {
    const Context *context = kernel->member.context;
    Fit *fit = &kernel->fits[context_device(L, context, id) - context->devices];
    query(L, kernel, id, CL_KERNEL_WORK_GROUP_SIZE, sizeof fit->max_group, &fit->max_group);
    query(L, kernel, id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof fit->required_group,
          fit->required_group);
    query(L, kernel, id, CL_KERNEL_LOCAL_MEM_SIZE, sizeof fit->local_bytes, &fit->local_bytes);
    fit->most_items = fit->max_group;
    if (is_understated)
        check_call(L,
                   clGetDeviceInfo(id, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof fit->most_items,
                                   &fit->most_items, NULL),
                   "clGetDeviceInfo");
    fit->is_built = true;
}

/* new_kernel(program, description, devices). clbuild/build/kernel.lua makes the description. */
static int new_kernel(lua_State *L) {
    cl_uint device_count;
    const cl_device_id *ids = device_check_list(L, 3, &device_count);
    cl_uint fit_count = context_of(L, 1, &program_class)->device_count;
    lua_getfield(L, 2, "slots");
    int slots = lua_gettop(L), count = (int)lua_rawlen(L, slots);

    size_t size = sizeof(Kernel) + (size_t)count * sizeof(Parameter) + fit_count * sizeof(Fit);
    Kernel *kernel = member_new(L, 1, &kernel_class, size, KERNEL_FIRST_ANCHOR + 2 * count);
    lua_pushvalue(L, 2);
    lua_setiuservalue(L, -2, KERNEL_DESCRIPTION);
    lua_newtable(L);
    lua_setiuservalue(L, -2, KERNEL_BINDINGS);
    kernel->name = text_field(L, 2, "name");
    snprintf(kernel->label.text, sizeof kernel->label.text, "%s", kernel->name);
    kernel->is_splittable = option_flag(L, 2, "splittable", false);
    bool is_understated = option_flag(L, 2, "group_limit_is_understated", false);
    kernel->parameter_count = (cl_uint)count;
    kernel->fits = (Fit *)&kernel->parameters[count];
    for (int i = 0; i < count; i++) {
        lua_rawgeti(L, slots, i + 1);
        read_parameter(L, lua_gettop(L), &kernel->parameters[i]);
        lua_pop(L, 1);
    }

    const Program *program = program_live(L, 1);
    cl_int code;
    kernel->handle = clCreateKernel(program->handle, kernel->name, &code);
    if (code != CL_SUCCESS)
        fail_code(L, code, "clCreateKernel", "cannot make kernel '%s'", kernel->name);
    member_adopt(&kernel->member, program->member.context);
    for (cl_uint i = 0; i < device_count; i++)
        measure_fit(L, kernel, ids[i], is_understated);
    return 1;
}

static void kernel_release(Object *object) {
    clReleaseKernel(((Kernel *)object)->handle);
    member_release(object);
}

static int get_description(lua_State *L) {
    object_live(L, 1, &kernel_class, NULL);
    lua_getiuservalue(L, 1, KERNEL_DESCRIPTION);
    return 1;
}

static void set_integer(lua_State *L, const char *key, cl_ulong value) {
    lua_pushinteger(L, (lua_Integer)value);
    lua_setfield(L, -2, key);
}

static int kernel_limits(lua_State *L) {
    const Kernel *kernel = object_live(L, 1, &kernel_class, NULL);
    const Context *context = kernel->member.context;
    const Device *device = context->devices;
    if (!lua_isnoneornil(L, 2))
        device = context_device(L, context, device_check(L, 2));
    else
        while (!kernel->fits[device - context->devices].is_built)
            device++;
    const Fit *fit = launch_fit(L, kernel, device);
    size_t multiple = 1;
    cl_ulong private_bytes = 0;
    query(L, kernel, device->id, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, sizeof multiple,
          &multiple);
    query(L, kernel, device->id, CL_KERNEL_PRIVATE_MEM_SIZE, sizeof private_bytes, &private_bytes);

    lua_createtable(L, 0, 5);
    set_integer(L, "max_group_size", fit->max_group);
    set_integer(L, "group_size_multiple", multiple);
    set_integer(L, "local_bytes", fit->local_bytes);
    set_integer(L, "private_bytes", private_bytes);
    if (fit->required_group[0]) {
        lua_createtable(L, 3, 0);
        for (int axis = 0; axis < 3; axis++) {
            lua_pushinteger(L, (lua_Integer)fit->required_group[axis]);
            lua_rawseti(L, -2, axis + 1);
        }
        lua_setfield(L, -2, "required_group");
    }
    return 1;
}

const Class kernel_class = {
    .name = "kernel",
    .methods = (const luaL_Reg[]){{"run", kernel_run},
                                  {"enqueue", kernel_enqueue},
                                  {"bind", kernel_bind},
                                  {"unbind", kernel_unbind},
                                  {"limits", kernel_limits},
                                  {0}},
    .fields = (const luaL_Reg[]){{"context", object_get_owner}, {0}},
    .release = kernel_release,
};

const luaL_Reg kernel_functions[] = {
    {"new_kernel", new_kernel}, {"kernel_description", get_description}, {0}};
