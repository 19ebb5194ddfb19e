/* The calls that came after OpenCL 1.2. They are looked up when needed, so that the module loads
 * with a loader that lacks them. Without one, a call fails as it does on a device that lacks it. */
#ifndef CLBUILD_NEWER_H
#define CLBUILD_NEWER_H

#include "runtime/device.h"

void *newer_svm_alloc(cl_context context, size_t bytes);
void newer_svm_free(cl_context context, void *memory);
cl_int newer_set_svm_pointers(cl_kernel kernel, void *const *pointers, size_t count);

/* Before 2.1, this is the extension cl_khr_il_program. */
cl_program newer_program_from_il(cl_context context, const Device *device, const void *il,
                                 size_t size, cl_int *code);

#endif
