#include "runtime/reflection.h"

Status inquiry_open(Inquiry *inquiry, const Program *program, const char *kernel) {
    cl_int code;
    inquiry->kernel = clCreateKernel(program->handle, kernel, &code);
    if (code != CL_SUCCESS)
        return failure_code(code, "clCreateKernel", "cannot make kernel '%s'", kernel);
    return status_of(clGetKernelInfo(inquiry->kernel, CL_KERNEL_NUM_ARGS, sizeof(cl_uint),
                                     &inquiry->parameter_count, NULL),
                     "clGetKernelInfo");
}

void inquiry_close(Inquiry *inquiry) {
    if (inquiry->queue) {
        clFinish(inquiry->queue);
        clReleaseCommandQueue(inquiry->queue);
    }
    if (inquiry->kernel)
        clReleaseKernel(inquiry->kernel);
    if (inquiry->answers)
        clReleaseMemObject(inquiry->answers);
}

/* With `is_there`, info that the driver lacks is no failure. */
static Status query(const Inquiry *inquiry, cl_uint index, cl_uint what, size_t size, void *value,
                    bool *is_there) {
    cl_int code = clGetKernelArgInfo(inquiry->kernel, index, what, size, value, NULL);
    if (is_there)
        *is_there = code == CL_SUCCESS;
    return is_there && code == CL_KERNEL_ARG_INFO_NOT_AVAILABLE
               ? NULL
               : status_of(code, "clGetKernelArgInfo");
}

Status inquiry_parameter(const Inquiry *inquiry, cl_uint index, ParameterInfo *info) {
    memset(info, 0, sizeof *info);
    TRY(query(inquiry, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof info->space, &info->space,
              &info->is_known));
    if (!info->is_known)
        return NULL;
    TRY(query(inquiry, index, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof info->access, &info->access,
              NULL));
    TRY(query(inquiry, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof info->qualifiers,
              &info->qualifiers, NULL));
    TRY(query(inquiry, index, CL_KERNEL_ARG_TYPE_NAME, sizeof info->type - 1, info->type, NULL));
    return query(inquiry, index, CL_KERNEL_ARG_NAME, sizeof info->name - 1, info->name,
                 &info->has_name);
}

Status inquiry_run(Inquiry *inquiry, const Context *context, cl_device_id device, void *answers,
                   size_t bytes) {
    cl_int code;
    size_t one = 1;
    inquiry->queue = clCreateCommandQueue(context->handle, device, 0, &code);
    TRY(status_of(code, "clCreateCommandQueue"));
    inquiry->answers = clCreateBuffer(context->handle, CL_MEM_COPY_HOST_PTR, bytes, answers, &code);
    TRY(status_of(code, "clCreateBuffer"));
    code = clSetKernelArg(inquiry->kernel, 0, sizeof(cl_mem), &inquiry->answers);
    TRY(status_of(code, "clSetKernelArg"));
    code =
        clEnqueueNDRangeKernel(inquiry->queue, inquiry->kernel, 1, NULL, &one, &one, 0, NULL, NULL);
    TRY(status_of(code, "clEnqueueNDRangeKernel"));
    code = clEnqueueReadBuffer(inquiry->queue, inquiry->answers, CL_TRUE, 0, bytes, answers, 0,
                               NULL, NULL);
    return status_of(code, "clEnqueueReadBuffer");
}
