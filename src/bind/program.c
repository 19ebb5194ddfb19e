#include "bind/program.h"

#include "bind/context.h"
#include "bind/device.h"
#include "bind/job.h"
#include "marshal/scratch.h"
#include "os/stamp.h"
#include "runtime/reflection.h"

typedef struct ProgramObject {
    Member member;
    Program program;
} ProgramObject;

/* The user value that holds the record of a finished build. */
enum { PROGRAM_RECORD = 2 };

Program *program_live(lua_State *L, int index) {
    ProgramObject *self = object_live(L, index, &program_class, NULL);
    return &self->program;
}

static void release(Object *object) {
    program_clear(&((ProgramObject *)object)->program);
    member_release(object);
}

/* new_program(parent): one with no handle, in the context of a context or another program. */
static int new_program(lua_State *L) {
    if (!object_test(L, 1, &program_class))
        object_check(L, 1, &context_class, NULL);
    ProgramObject *self = member_new(L, 1, &program_class, sizeof *self, 1);
    member_adopt(&self->member, member_context(L, 1));
    self->program.context = self->member.context;
    return 1;
}

/* program_share(program): another with the same handle, which the first one's release leaves. */
static int share(lua_State *L) {
    lua_settop(L, 1);
    new_program(L);
    cl_program handle = program_live(L, 1)->handle;
    if (handle)
        check(L, status_of(clRetainProgram(handle), "clRetainProgram"));
    program_live(L, 2)->handle = handle;
    return 1;
}

/* program_seal(program, record): returns the program, which now has that record for good. */
static int seal(lua_State *L) {
    program_live(L, 1);
    luaL_argcheck(L, lua_getiuservalue(L, 1, PROGRAM_RECORD) == LUA_TNIL, 1, "sealed already");
    lua_settop(L, 2);
    lua_setiuservalue(L, 1, PROGRAM_RECORD);
    return 1;
}

static int get_record(lua_State *L) {
    program_live(L, 1);
    lua_getiuservalue(L, 1, PROGRAM_RECORD);
    return 1;
}

static int push_code(lua_State *L, cl_int code) {
    lua_pushinteger(L, code);
    return 1;
}

/* program_from_source(program, text): the driver's code, as from the next four. */
static int from_source(lua_State *L) {
    size_t size;
    const char *text = luaL_checklstring(L, 2, &size);
    return push_code(L, program_from_source(program_live(L, 1), text, size));
}

static int from_il(lua_State *L) {
    size_t size;
    const char *bytes = luaL_checklstring(L, 2, &size);
    return push_code(L, program_from_il(program_live(L, 1), bytes, size));
}

/* program_from_binaries(program, devices, binaries) */
static int from_binaries(lua_State *L) {
    Devices devices = device_check_list(L, 2);
    size_t *sizes = scratch_push(L, devices.count * sizeof *sizes);
    const unsigned char **binaries = scratch_push(L, devices.count * sizeof *binaries);
    for (cl_uint i = 0; i < devices.count; i++) {
        lua_rawgeti(L, 3, i + 1);
        binaries[i] = (const unsigned char *)luaL_checklstring(L, -1, &sizes[i]);
        lua_pop(L, 1);
    }
    return push_code(L, program_from_binaries(program_live(L, 1), devices, sizes, binaries));
}

/* Makes a slow call on the program at index 1. In a job, the background thread does. */
static int perform(lua_State *L, BuildCall *call, BuildRequest request, lua_KFunction conclude) {
    ProgramObject *self = object_live(L, 1, &program_class, NULL);
    check(L, build_call_open(call, self->member.context, self->program.handle, request));
    return job_perform(L, conclude);
}

static const BuildCall *conclude_call(lua_State *L, lua_KContext context) {
    Program *program = program_live(L, 1);
    BuildCall *call = job_performed_call(L, context);
    check(L, build_call_conclude(call, program));
    return call;
}

static int conclude_build(lua_State *L, int status, lua_KContext context) {
    (void)status;
    return push_code(L, conclude_call(L, context)->code);
}

/* program_build(program, devices, options, compile_only, wants_annex [, folder of its headers]) */
static int build(lua_State *L) {
    BuildRequest request = {.kind = lua_toboolean(L, 4) ? CALL_COMPILE : CALL_BUILD,
                            .wants_annex = lua_toboolean(L, 5),
                            .folder = lua_tostring(L, 6)};
    request.devices = device_check_list(L, 2);
    request.text = check_text(L, 3, "options");
    return perform(L, job_push_call(L), request, conclude_build);
}

/* program_link(program, devices, options, inputs, log_in_callback, wants_annex) */
static int link_inputs(lua_State *L) {
    BuildRequest request = {.kind = CALL_LINK,
                            .input_count = (cl_uint)lua_rawlen(L, 4),
                            .log_in_callback = lua_toboolean(L, 5),
                            .wants_annex = lua_toboolean(L, 6)};
    request.devices = device_check_list(L, 2);
    request.text = check_text(L, 3, "link_options");
    cl_program *inputs = scratch_push(L, request.input_count * sizeof(cl_program));
    BuildCall *call = job_push_call(L);
    for (cl_uint i = 0; i < request.input_count; i++) {
        lua_rawgeti(L, 4, i + 1);
        inputs[i] = program_live(L, -1)->handle;
        lua_pop(L, 1);
    }
    request.inputs = inputs;
    return perform(L, call, request, conclude_build);
}

static void free_bytes(void *bytes) {
    free(((Bytes *)bytes)->data);
}

static Bytes *push_bytes_holder(lua_State *L) {
    return closer_push(L, sizeof(Bytes), free_bytes);
}

/* program_report(program, device): the whole log, and the build status. */
static int report(lua_State *L) {
    static const Choice states[] = {{"success", CL_BUILD_SUCCESS},
                                    {"error", (cl_ulong)CL_BUILD_ERROR},
                                    {"none", (cl_ulong)CL_BUILD_NONE},
                                    {"in_progress", (cl_ulong)CL_BUILD_IN_PROGRESS},
                                    {0}};
    Bytes *log = push_bytes_holder(L);
    const Program *program = program_live(L, 1);
    const Device *device = device_in_context(L, program->context, device_check(L, 2));
    cl_build_status state;
    check(L, program_report(program, device, log, &state));
    lua_pushlstring(L, log->data, log->size);
    lua_pushstring(L, choice_name(states, (cl_ulong)state));
    return 2;
}

static int conclude_binaries(lua_State *L, int status, lua_KContext context) {
    (void)status;
    const BuildCall *call = conclude_call(L, context);
    lua_newtable(L);
    for (cl_uint i = 0; i < call->context->device_count; i++) {
        Span span = call->request.spans[i];
        if (span.count == 0)
            continue;
        info_push_object(L, &device_class, call->context->devices[i].id);
        lua_pushlstring(L, call->binaries.data + span.first, span.count);
        lua_rawset(L, -3);
    }
    return 1;
}

/* program_binaries(program, is_slow): a table from each device that has one to its bytes. */
static int binaries(lua_State *L) {
    bool is_slow = lua_toboolean(L, 2);
    cl_uint count = program_live(L, 1)->context->device_count;
    BuildRequest request = {.kind = CALL_BINARIES, .spans = scratch_push(L, count * sizeof(Span))};
    /* PoCL holds even a quick fetch up until the build in the background has ended. */
    request.is_quick = !is_slow && !background_is_busy();
    return perform(L, job_push_call(L), request, conclude_binaries);
}

/* program_kernel_names(program): separated by semicolons. */
static int kernel_names(lua_State *L) {
    Bytes *names = push_bytes_holder(L);
    check(L, program_kernel_names(program_live(L, 1), names));
    lua_pushstring(L, names->data);
    return 1;
}

static void close_inquiry(void *inquiry) {
    inquiry_close(inquiry);
}

/* Opens one about the kernel named at index 2, of the program at index 1. */
static Inquiry *push_inquiry(lua_State *L) {
    const char *name = check_text(L, 2, "kernel name");
    Inquiry *inquiry = closer_push(L, sizeof *inquiry, close_inquiry);
    check(L, inquiry_open(inquiry, program_live(L, 1), name));
    return inquiry;
}

static void push_parameter(lua_State *L, const ParameterInfo *info) {
    static const Choice spaces[] = {{"global", CL_KERNEL_ARG_ADDRESS_GLOBAL},
                                    {"local", CL_KERNEL_ARG_ADDRESS_LOCAL},
                                    {"constant", CL_KERNEL_ARG_ADDRESS_CONSTANT},
                                    {"private", CL_KERNEL_ARG_ADDRESS_PRIVATE},
                                    {0}};
    static const Choice accesses[] = {{"read_only", CL_KERNEL_ARG_ACCESS_READ_ONLY},
                                      {"write_only", CL_KERNEL_ARG_ACCESS_WRITE_ONLY},
                                      {"read_write", CL_KERNEL_ARG_ACCESS_READ_WRITE},
                                      {0}};
    lua_createtable(L, 0, 5);
    if (!info->is_known)
        return;
    set_text(L, "name", info->has_name ? info->name : NULL);
    set_text(L, "type", info->type);
    set_text(L, "space", choice_name(spaces, info->space));
    set_text(L, "access", choice_name(accesses, info->access));
    if (info->qualifiers & CL_KERNEL_ARG_TYPE_PIPE)
        set_flag(L, "pipe", true);
    set_flag(L, "const", (info->qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0);
}

/* program_parameters(program, kernel): a list of { name, type, space, access, const }, each empty
 * where the driver has no argument info. */
static int parameters(lua_State *L) {
    const Inquiry *inquiry = push_inquiry(L);
    lua_newtable(L);
    for (cl_uint i = 0; i < inquiry->parameter_count; i++) {
        ParameterInfo info;
        check(L, inquiry_parameter(inquiry, i, &info));
        push_parameter(L, &info);
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

static int conclude_probe(lua_State *L, int status, lua_KContext context) {
    (void)status;
    const BuildRequest *request = &conclude_call(L, context)->request;
    lua_pushlstring(L, request->answers, request->answer_bytes);
    return 1;
}

/* program_probe(program, kernel, { device }, bytes): runs one work item over a buffer of that size,
 * and returns the buffer's bytes. */
static int probe(lua_State *L) {
    BuildRequest request = {.kind = CALL_PROBE, .answer_bytes = check_size(L, 4, 1, "size")};
    request.text = check_text(L, 2, "kernel name");
    request.devices = device_check_list(L, 3);
    request.answers = memset(scratch_push(L, request.answer_bytes), 0, request.answer_bytes);
    return perform(L, job_push_call(L), request, conclude_probe);
}

/* file_stamp(path): a string that changes when the file does, or nil just after a change. */
static int file_stamp(lua_State *L) {
    Stamp stamp;
    if (!stamp_take(luaL_checkstring(L, 1), &stamp))
        return 0;
    lua_pushlstring(L, (const char *)&stamp, sizeof stamp);
    return 1;
}

const Class program_class = {
    .name = "program",
    .fields = (const luaL_Reg[]){{"context", object_get_owner}, {0}},
    .release = release,
};

const luaL_Reg program_functions[] = {
    {"new_program", new_program},
    {"program_share", share},
    {"program_seal", seal},
    {"program_record", get_record},
    {"program_from_source", from_source},
    {"program_from_il", from_il},
    {"program_from_binaries", from_binaries},
    {"program_build", build},
    {"program_link", link_inputs},
    {"program_report", report},
    {"program_binaries", binaries},
    {"program_kernel_names", kernel_names},
    {"program_parameters", parameters},
    {"program_probe", probe},
    {"file_stamp", file_stamp},
    {"job_functions", job_open_functions},
    {0},
};
