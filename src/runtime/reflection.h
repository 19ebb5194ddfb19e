/* Asking a built program about one of its kernels. */
#ifndef CLBUILD_REFLECTION_H
#define CLBUILD_REFLECTION_H

#include "runtime/program.h"

/* The handles that the questions need. Zero it, open it, and close it whatever came of that. */
typedef struct Inquiry {
    cl_kernel kernel;
    cl_uint parameter_count;
    cl_command_queue queue;
    cl_mem answers;
} Inquiry;

Status inquiry_open(Inquiry *inquiry, const Program *program, const char *kernel);
void inquiry_close(Inquiry *inquiry);

typedef struct ParameterInfo {
    bool is_known, has_name; /* the driver may have no argument info, or no names in it */
    char name[4096], type[4096];
    cl_kernel_arg_address_qualifier space;
    cl_kernel_arg_access_qualifier access;
    cl_kernel_arg_type_qualifier qualifiers;
} ParameterInfo;

Status inquiry_parameter(const Inquiry *inquiry, cl_uint index, ParameterInfo *info);

/* Runs one work item, whose one argument is a buffer of `answers`, and reads those back. It uses a
 * queue of its own, since the user's may be held up. */
Status inquiry_run(Inquiry *inquiry, const Context *context, cl_device_id device, void *answers,
                   size_t bytes);

#endif
