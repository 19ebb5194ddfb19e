/* NVIDIA locks a context while it assembles a program, and every launch there waits. So a job makes
 * its executable in a second context, the annex. The driver keeps what it has assembled, and the
 * real context then loads the binary at once. Only the background thread comes here. */
#ifndef CLBUILD_ANNEX_H
#define CLBUILD_ANNEX_H

#include "runtime/program.h"

typedef struct AnnexWork {
    Devices devices;
    const char *options;
    const cl_program *inputs; /* to link; with none, the program's own handle is built */
    cl_uint input_count;
} AnnexWork;

/* Gives the program the logs of its making, and a new handle if `code` is CL_SUCCESS. After a
 * failure that is not the source's, it changes nothing and returns false: the plain call is to be
 * made. */
bool annex_make_executable(Context *context, Program *program, const AnnexWork *work, cl_int *code);

#endif
