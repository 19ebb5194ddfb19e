#include "objects/program.h"

#include "base/scratch.h"

Program *program_live(lua_State *L, int index) {
    return object_live(L, index, &program_class, NULL);
}

static void drop_handle(Program *program) {
    if (program->handle)
        clReleaseProgram(program->handle);
    program->handle = NULL;
    for (cl_uint i = 0; program->link_logs && i < program->member.context->device_count; i++)
        free(program->link_logs[i]);
    free(program->link_logs);
    program->link_logs = NULL;
}

static void program_release(Object *object) {
    drop_handle((Program *)object);
    member_release(object);
}

/* new_program(parent, record): the parent is a context or another program. */
static int new_program(lua_State *L) {
    const Class *parent = object_test(L, 1, &program_class) ? &program_class : &context_class;
    object_check(L, 1, parent, NULL);
    Program *program = member_new(L, 1, &program_class, sizeof *program, 1);
    lua_pushvalue(L, 2);
    lua_setiuservalue(L, -2, 2);
    member_adopt(&program->member, context_of(L, 1, parent));
    return 1;
}

static int get_record(lua_State *L) {
    program_live(L, 1);
    lua_getiuservalue(L, 1, 2);
    return 1;
}

static cl_program create_from_binaries(lua_State *L, cl_int *code) {
    cl_uint count;
    const cl_device_id *ids = device_check_list(L, 4, &count);
    size_t *sizes = scratch_push(L, count * sizeof *sizes);
    const unsigned char **binaries = scratch_push(L, count * sizeof *binaries);
    for (cl_uint i = 0; i < count; i++) {
        lua_rawgeti(L, 3, i + 1);
        binaries[i] = (const unsigned char *)luaL_checklstring(L, -1, &sizes[i]);
        lua_pop(L, 1);
    }
    return clCreateProgramWithBinary(program_live(L, 1)->member.context->handle, count, ids, sizes,
                                     binaries, NULL, code);
}

/* program_create(program, "source" | "il", bytes), or (program, "binary", list, devices).
 * Returns the driver's code and the call that gave it. */
static int program_create(lua_State *L) {
    static const char *const forms[] = {"source", "il", "binary", NULL};
    static const char *const calls[] = {"clCreateProgramWithSource", "clCreateProgramWithIL",
                                        "clCreateProgramWithBinary"};
    int form = luaL_checkoption(L, 2, NULL, forms);
    Program *program = program_live(L, 1);
    drop_handle(program);
    cl_context context = program->member.context->handle;
    size_t size = 0;
    const char *bytes = lua_tolstring(L, 3, &size);
    cl_int code;
    program->handle = form == 0   ? clCreateProgramWithSource(context, 1, &bytes, &size, &code)
                      : form == 1 ? clCreateProgramWithIL(context, bytes, size, &code)
                                  : create_from_binaries(L, &code);
    lua_pushinteger(L, code);
    lua_pushstring(L, calls[form]);
    return 2;
}

/* program_build(program, devices, options, compile_only): the driver's code. */
static int program_build(lua_State *L) {
    bool compile_only = lua_toboolean(L, 4);
    cl_uint count;
    const cl_device_id *ids = device_check_list(L, 2, &count);
    const char *options = check_text(L, 3, "options");
    cl_program handle = program_live(L, 1)->handle;
    lua_pushinteger(
        L, compile_only ? clCompileProgram(handle, count, ids, options, 0, NULL, NULL, NULL, NULL)
                        : clBuildProgram(handle, count, ids, options, NULL, NULL));
    return 1;
}

static void CL_CALLBACK copy_link_logs(cl_program linked, void *data) {
    const Program *program = data;
    const Context *context = program->member.context;
    for (cl_uint i = 0; linked && i < context->device_count; i++) {
        cl_device_id id = context->devices[i].id;
        size_t size = 0;
        if (program->link_logs[i] ||
            clGetProgramBuildInfo(linked, id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size) != CL_SUCCESS)
            continue;
        program->link_logs[i] = calloc(size + 1, 1);
        if (program->link_logs[i])
            clGetProgramBuildInfo(linked, id, CL_PROGRAM_BUILD_LOG, size, program->link_logs[i],
                                  NULL);
    }
}

/* program_link(program, devices, options, inputs, with_callback): the driver's code. Ask for the
 * callback only of a driver that calls it before returning. */
static int program_link(lua_State *L) {
    bool with_callback = lua_toboolean(L, 5);
    cl_uint device_count, input_count = (cl_uint)lua_rawlen(L, 4);
    const cl_device_id *ids = device_check_list(L, 2, &device_count);
    const char *options = check_text(L, 3, "link_options");
    cl_program *inputs = scratch_push(L, input_count * sizeof(cl_program));
    for (cl_uint i = 0; i < input_count; i++) {
        lua_rawgeti(L, 4, i + 1);
        inputs[i] = program_live(L, -1)->handle;
        lua_pop(L, 1);
    }

    Program *program = program_live(L, 1);
    const Context *context = program->member.context;
    drop_handle(program);
    program->link_logs = calloc(context->device_count, sizeof(char *));
    if (!program->link_logs)
        fail_out_of_memory(L);
    cl_int code;
    program->handle =
        clLinkProgram(context->handle, device_count, ids, options, input_count, inputs,
                      with_callback ? copy_link_logs : NULL, with_callback ? program : NULL, &code);
    lua_pushinteger(L, code);
    return 1;
}

static void push_log(lua_State *L, cl_device_id id) {
    size_t size = 0;
    check_call(
        L,
        clGetProgramBuildInfo(program_live(L, 1)->handle, id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size),
        "clGetProgramBuildInfo");
    char *log = scratch_push(L, size);
    if (size > 0)
        check_call(L,
                   clGetProgramBuildInfo(program_live(L, 1)->handle, id, CL_PROGRAM_BUILD_LOG, size,
                                         log, NULL),
                   "clGetProgramBuildInfo");
    while (size > 0 && log[size - 1] == '\0')
        size--;
    lua_pushlstring(L, log, size);
}

/* program_report(program, device): the whole log, and the build status if there is one. */
static int program_report(lua_State *L) {
    static const Choice statuses[] = {{"success", CL_BUILD_SUCCESS},
                                      {"error", (cl_ulong)CL_BUILD_ERROR},
                                      {"none", (cl_ulong)CL_BUILD_NONE},
                                      {"in_progress", (cl_ulong)CL_BUILD_IN_PROGRESS},
                                      {0}};
    const Program *program = program_live(L, 1);
    const Context *context = program->member.context;
    const Device *device = context_device(L, context, device_check(L, 2));
    if (!program->handle) {
        const char *log = program->link_logs ? program->link_logs[device - context->devices] : NULL;
        lua_pushstring(L, log ? log : "");
        return 1;
    }
    cl_build_status status;
    check_call(L,
               clGetProgramBuildInfo(program->handle, device->id, CL_PROGRAM_BUILD_STATUS,
                                     sizeof status, &status, NULL),
               "clGetProgramBuildInfo");
    push_log(L, device->id);
    lua_pushstring(L, choice_name(statuses, (cl_ulong)status));
    return 2;
}

static size_t query(lua_State *L, cl_uint what, size_t size, void *value) {
    size_t needed = 0;
    check_call(L, clGetProgramInfo(program_live(L, 1)->handle, what, size, value, &needed),
               "clGetProgramInfo");
    return needed;
}

/* program_binaries(program): a table from each device to its bytes. */
static int program_binaries(lua_State *L) {
    size_t count = query(L, CL_PROGRAM_DEVICES, 0, NULL) / sizeof(cl_device_id), total = 0;
    cl_device_id *ids = scratch_push(L, count * sizeof(cl_device_id));
    size_t *sizes = memset(scratch_push(L, count * sizeof *sizes), 0, count * sizeof *sizes);
    char **binaries = scratch_push(L, count * sizeof *binaries);
    query(L, CL_PROGRAM_DEVICES, count * sizeof(cl_device_id), ids);
    query(L, CL_PROGRAM_BINARY_SIZES, count * sizeof *sizes, sizes);
    for (size_t i = 0; i < count; i++)
        total += sizes[i];
    char *next = scratch_push(L, total);
    for (size_t i = 0; i < count; next += sizes[i++])
        binaries[i] = sizes[i] ? next : NULL;
    query(L, CL_PROGRAM_BINARIES, count * sizeof *binaries, binaries);

    lua_newtable(L);
    for (size_t i = 0; i < count; i++) {
        if (sizes[i] == 0)
            continue;
        info_push_object(L, &device_class, ids[i]);
        lua_pushlstring(L, binaries[i], sizes[i]);
        lua_rawset(L, -3);
    }
    return 1;
}

/* program_kernel_names(program): separated by semicolons. */
static int program_kernel_names(lua_State *L) {
    size_t kernels = 0;
    query(L, CL_PROGRAM_NUM_KERNELS, sizeof kernels, &kernels);
    size_t size = kernels > 0 ? query(L, CL_PROGRAM_KERNEL_NAMES, 0, NULL) : 0;
    char *names = memset(scratch_push(L, size + 1), 0, size + 1);
    if (size > 0)
        query(L, CL_PROGRAM_KERNEL_NAMES, size, names);
    lua_pushstring(L, names);
    return 1;
}

const Class program_class = {
    .name = "program",
    .fields = (const luaL_Reg[]){{"context", object_get_owner}, {0}},
    .release = program_release,
};

const luaL_Reg program_functions[] = {
    {"new_program", new_program},
    {"program_record", get_record},
    {"program_create", program_create},
    {"program_build", program_build},
    {"program_link", program_link},
    {"program_report", program_report},
    {"program_binaries", program_binaries},
    {"program_kernel_names", program_kernel_names},
    {0},
};
