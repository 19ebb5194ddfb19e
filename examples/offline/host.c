/* A host program that carries its kernel inside it, and needs neither Lua nor clbuild to run. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <stdio.h>
#include <stdlib.h>

#include "scale_source.h" /* from `clbuild build --emit c` */

static void require(cl_int code, const char *step) {
    if (code != CL_SUCCESS) {
        fprintf(stderr, "%s failed with %d\n", step, code);
        exit(1);
    }
}

static cl_device_id first_device(void) {
    cl_platform_id platforms[16];
    cl_uint count = 0;
    cl_device_id device = NULL;
    require(clGetPlatformIDs(16, platforms, &count), "listing the platforms");
    for (cl_uint i = 0; i < count && i < 16 && !device; i++)
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    return device;
}

int main(void) {
    cl_int code, x = 14;
    cl_device_id device = first_device();
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
    require(code, "opening a context");
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program =
        clCreateProgramWithSource(context, 1, &(const char *){scale_source}, NULL, NULL);
    require(clBuildProgram(program, 1, &device, "", NULL, NULL), "building");

    cl_kernel scale = clCreateKernel(program, "scale", NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof x, &x, NULL);
    require(clSetKernelArg(scale, 0, sizeof(cl_mem), &buffer), "setting the argument");
    require(clEnqueueNDRangeKernel(queue, scale, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL),
            "launching");
    require(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof x, &x, 0, NULL, NULL), "reading");
    printf("%d\n", x);
    return 0;
}
