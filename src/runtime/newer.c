#include "runtime/newer.h"

#include <dlfcn.h>

/* POSIX's way to turn what dlsym gives into a function. */
#define FIND(function, address) (*(void **)&(function) = (address))

void *newer_svm_alloc(cl_context context, size_t bytes) {
    void *(*allocate)(cl_context, cl_svm_mem_flags, size_t, cl_uint);
    return FIND(allocate, dlsym(RTLD_DEFAULT, "clSVMAlloc"))
               ? allocate(context, CL_MEM_READ_WRITE, bytes, 0)
               : NULL;
}

void newer_svm_free(cl_context context, void *memory) {
    void (*release)(cl_context, void *);
    if (FIND(release, dlsym(RTLD_DEFAULT, "clSVMFree")))
        release(context, memory);
}

cl_int newer_set_svm_pointers(cl_kernel kernel, void *const *pointers, size_t count) {
    cl_int (*set)(cl_kernel, cl_kernel_exec_info, size_t, const void *);
    if (!FIND(set, dlsym(RTLD_DEFAULT, "clSetKernelExecInfo")))
        return CL_INVALID_OPERATION;
    return set(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, count * sizeof *pointers, pointers);
}

cl_program newer_program_from_il(cl_context context, const Device *device, const void *il,
                                 size_t size, cl_int *code) {
    cl_program (*create)(cl_context, const void *, size_t, cl_int *);
    char version[256] = "";
    cl_platform_id platform = NULL;
    clGetDeviceInfo(device->id, CL_DEVICE_VERSION, sizeof version - 1, version, NULL);
    clGetDeviceInfo(device->id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
    bool is_core = strcmp(version, "OpenCL 2.1") >= 0;
    if ((is_core && FIND(create, dlsym(RTLD_DEFAULT, "clCreateProgramWithIL"))) ||
        FIND(create,
             clGetExtensionFunctionAddressForPlatform(platform, "clCreateProgramWithILKHR")))
        return create(context, il, size, code);
    *code = CL_INVALID_OPERATION;
    return NULL;
}
