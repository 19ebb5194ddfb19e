/* NVIDIA frees memory and code only once every kernel in the process has ended. So after a wait was
 * given up, releases are put off until its queue has been seen to finish. */
#ifndef CLBUILD_RELEASE_H
#define CLBUILD_RELEASE_H

#include "runtime/process.h"

void release_memory(cl_mem memory);
void release_kernel(cl_kernel kernel);
void release_program(cl_program program);

void set_stalled(ExitDuty *queue_duty, bool is_stalled);

#endif
