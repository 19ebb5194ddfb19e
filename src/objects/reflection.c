/* Asking a built program about its kernels' parameters and types. */
#include "base/scratch.h"
#include "objects/program.h"

/* The handles that one question needs, released when it has been answered or has raised. */
typedef struct Inquiry {
    cl_kernel kernel;
    cl_command_queue queue;
    cl_mem answers;
} Inquiry;

static void inquiry_close(void *data) {
    const Inquiry *inquiry = data;
    if (inquiry->queue) {
        clFinish(inquiry->queue);
        clReleaseCommandQueue(inquiry->queue);
    }
    if (inquiry->kernel)
        clReleaseKernel(inquiry->kernel);
    if (inquiry->answers)
        clReleaseMemObject(inquiry->answers);
}

/* About the kernel named at index 2, of the program at index 1. */
static Inquiry *push_inquiry(lua_State *L) {
    const char *name = check_text(L, 2, "kernel name");
    Inquiry *inquiry = guard_push(L, sizeof *inquiry, inquiry_close);
    cl_int code;
    inquiry->kernel = clCreateKernel(program_live(L, 1)->handle, name, &code);
    if (code != CL_SUCCESS)
        fail_code(L, code, "clCreateKernel", "cannot make kernel '%s'", name);
    return inquiry;
}

static void query(lua_State *L, cl_kernel kernel, cl_uint index, cl_uint what, size_t size,
                  void *value) {
    check_call(L, clGetKernelArgInfo(kernel, index, what, size, value, NULL), "clGetKernelArgInfo");
}

static void set_text(lua_State *L, cl_kernel kernel, cl_uint index, cl_uint what, const char *key) {
    char text[4096] = "";
    query(L, kernel, index, what, sizeof text - 1, text);
    lua_pushstring(L, text);
    lua_setfield(L, -2, key);
}

static void describe_parameter(lua_State *L, cl_kernel kernel, cl_uint index) {
    static const Choice spaces[] = {{"global", CL_KERNEL_ARG_ADDRESS_GLOBAL},
                                    {"local", CL_KERNEL_ARG_ADDRESS_LOCAL},
                                    {"constant", CL_KERNEL_ARG_ADDRESS_CONSTANT},
                                    {"private", CL_KERNEL_ARG_ADDRESS_PRIVATE},
                                    {0}};
    static const Choice accesses[] = {{"read_only", CL_KERNEL_ARG_ACCESS_READ_ONLY},
                                      {"write_only", CL_KERNEL_ARG_ACCESS_WRITE_ONLY},
                                      {"read_write", CL_KERNEL_ARG_ACCESS_READ_WRITE},
                                      {0}};
    cl_kernel_arg_address_qualifier space;
    cl_kernel_arg_access_qualifier access;
    cl_kernel_arg_type_qualifier qualifiers = 0;
    cl_int code = clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space,
                                     &space, NULL);
    if (code == CL_KERNEL_ARG_INFO_NOT_AVAILABLE)
        return;
    check_call(L, code, "clGetKernelArgInfo");
    query(L, kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof access, &access);
    query(L, kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers, &qualifiers);

    set_text(L, kernel, index, CL_KERNEL_ARG_TYPE_NAME, "type");
    if (clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_NAME, 0, NULL, &(size_t){0}) !=
        CL_KERNEL_ARG_INFO_NOT_AVAILABLE)
        set_text(L, kernel, index, CL_KERNEL_ARG_NAME, "name");
    lua_pushstring(L, choice_name(spaces, space));
    lua_setfield(L, -2, "space");
    lua_pushstring(L, choice_name(accesses, access));
    lua_setfield(L, -2, "access");
    lua_pushboolean(L, (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0);
    lua_setfield(L, -2, "const");
}

/* program_parameters(program, kernel): a list of { name, type, space, access, const }, each empty
 * where the driver has no argument info. */
static int program_parameters(lua_State *L) {
    cl_kernel kernel = push_inquiry(L)->kernel;
    cl_uint count;
    check_call(L, clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL),
               "clGetKernelInfo");
    lua_newtable(L);
    for (cl_uint i = 0; i < count; i++) {
        lua_createtable(L, 0, 5);
        describe_parameter(L, kernel, i);
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

/* program_probe(program, kernel, device, bytes): runs one work item over a buffer of that size,
 * and returns the buffer's bytes. It has its own queue, since the user's may be held up. */
static int program_probe(lua_State *L) {
    cl_device_id device = device_check(L, 3);
    size_t bytes = check_size(L, 4, 1, "size"), one = 1;
    void *answers = memset(scratch_push(L, bytes), 0, bytes);
    Inquiry *inquiry = push_inquiry(L);
    cl_context context = program_live(L, 1)->member.context->handle;
    cl_int code;
    inquiry->queue = clCreateCommandQueue(context, device, 0, &code);
    check_call(L, code, "clCreateCommandQueue");
    inquiry->answers = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, answers, &code);
    check_call(L, code, "clCreateBuffer");
    check_call(L, clSetKernelArg(inquiry->kernel, 0, sizeof(cl_mem), &inquiry->answers),
               "clSetKernelArg");
    check_call(
        L,
        clEnqueueNDRangeKernel(inquiry->queue, inquiry->kernel, 1, NULL, &one, &one, 0, NULL, NULL),
        "clEnqueueNDRangeKernel");
    check_call(L,
               clEnqueueReadBuffer(inquiry->queue, inquiry->answers, CL_TRUE, 0, bytes, answers, 0,
                                   NULL, NULL),
               "clEnqueueReadBuffer");
    lua_pushlstring(L, answers, bytes);
    return 1;
}

const luaL_Reg reflection_functions[] = {
    {"program_parameters", program_parameters}, {"program_probe", program_probe}, {0}};
