/* A program's handle and the compiler calls on it. What to compile, with which options, and what a
 * failure means are decided in Lua, so the calls that build return the driver's bare code. */
#ifndef CLBUILD_PROGRAM_H
#define CLBUILD_PROGRAM_H

#include "runtime/model.h"

typedef struct Program {
    const Context *context;
    cl_program handle; /* NULL until the driver is needed */
    char **logs;       /* by the context's devices, where they are not the handle's own */
} Program;

typedef struct Devices {
    const cl_device_id *ids;
    cl_uint count;
} Devices;

/* Bytes from malloc, followed by a NUL. The caller frees them, after a failure too. */
typedef struct Bytes {
    char *data;
    size_t size;
} Bytes;

/* Releases the handle, if there is one. Each call that makes a handle does this first. */
void program_clear(Program *program);

cl_int program_from_source(Program *program, const char *text, size_t size);
cl_int program_from_il(Program *program, const char *bytes, size_t size);
cl_int program_from_binaries(Program *program, Devices devices, const size_t *sizes,
                             const unsigned char **binaries);

cl_int program_build(const Program *program, Devices devices, const char *options,
                     bool compile_only);

/* Ask for the log from the callback only of a driver that calls it before returning. */
cl_int program_link(Program *program, Devices devices, const char *options,
                    const cl_program *inputs, cl_uint input_count, bool log_in_callback);

/* Makes its logs those of another handle. */
Status program_keep_logs(Program *program, cl_program from);

/* It is empty unless the handle was made from source. */
Status program_source(const Program *program, Bytes *source);

/* A link that gave no handle has the state CL_BUILD_ERROR. */
Status program_report(const Program *program, const Device *device, Bytes *log,
                      cl_build_status *state);

/* Gives the binaries end to end in `all`, and the size of each of the context's devices' in
 * `sizes`, with where it starts. A device that has none gets a size of 0. */
Status program_binaries(const Program *program, Bytes *all, Span *spans);

/* The names are separated by semicolons. */
Status program_kernel_names(const Program *program, Bytes *names);

#endif
