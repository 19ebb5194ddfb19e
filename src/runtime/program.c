#include "runtime/program.h"

#include "runtime/newer.h"
#include "runtime/release.h"

static void drop_logs(Program *program) {
    for (cl_uint i = 0; program->logs && i < program->context->device_count; i++)
        free(program->logs[i]);
    free(program->logs);
    program->logs = NULL;
}

void program_clear(Program *program) {
    if (program->handle)
        release_program(program->handle);
    program->handle = NULL;
    drop_logs(program);
}

cl_int program_from_source(Program *program, const char *text, size_t size) {
    cl_int code;
    program_clear(program);
    program->handle = clCreateProgramWithSource(program->context->handle, 1, &text, &size, &code);
    return code;
}

cl_int program_from_il(Program *program, const char *bytes, size_t size) {
    cl_int code;
    program_clear(program);
    program->handle = newer_program_from_il(program->context->handle, program->context->devices,
                                            bytes, size, &code);
    return code;
}

cl_int program_from_binaries(Program *program, Devices devices, const size_t *sizes,
                             const unsigned char **binaries) {
    cl_int code;
    program_clear(program);
    program->handle = clCreateProgramWithBinary(program->context->handle, devices.count,
                                                devices.ids, sizes, binaries, NULL, &code);
    return code;
}

cl_int program_build(const Program *program, Devices devices, const char *options,
                     bool compile_only) {
    if (compile_only)
        return clCompileProgram(program->handle, devices.count, devices.ids, options, 0, NULL, NULL,
                                NULL, NULL);
    return clBuildProgram(program->handle, devices.count, devices.ids, options, NULL, NULL);
}

static Status bytes_allocate(Bytes *bytes, size_t size) {
    *bytes = (Bytes){calloc(size + 1, 1), size};
    return bytes->data ? NULL : out_of_memory();
}

static Status query_build(cl_program handle, cl_device_id id, cl_uint what, size_t size,
                          void *value, size_t *needed) {
    return status_of(clGetProgramBuildInfo(handle, id, what, size, value, needed),
                     "clGetProgramBuildInfo");
}

static Status read_log(cl_program handle, cl_device_id id, Bytes *log) {
    size_t size = 0;
    TRY(query_build(handle, id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size));
    TRY(bytes_allocate(log, size));
    if (size > 0)
        TRY(query_build(handle, id, CL_PROGRAM_BUILD_LOG, size, log->data, NULL));
    while (log->size > 0 && log->data[log->size - 1] == '\0')
        log->size--;
    return NULL;
}

static void CL_CALLBACK copy_logs(cl_program from, void *data) {
    const Program *program = data;
    for (cl_uint i = 0; from && i < program->context->device_count; i++) {
        if (program->logs[i])
            continue;
        Bytes log = {0};
        read_log(from, program->context->devices[i].id, &log);
        program->logs[i] = log.data;
    }
}

Status program_keep_logs(Program *program, cl_program from) {
    drop_logs(program);
    if (!(program->logs = calloc(program->context->device_count, sizeof(char *))))
        return out_of_memory();
    copy_logs(from, program);
    return NULL;
}

cl_int program_link(Program *program, Devices devices, const char *options,
                    const cl_program *inputs, cl_uint input_count, bool log_in_callback) {
    program_clear(program);
    if (program_keep_logs(program, NULL))
        return CL_OUT_OF_HOST_MEMORY;
    cl_int code;
    program->handle = clLinkProgram(program->context->handle, devices.count, devices.ids, options,
                                    input_count, inputs, log_in_callback ? copy_logs : NULL,
                                    log_in_callback ? program : NULL, &code);
    if (program->handle)
        drop_logs(program);
    return code;
}

Status program_report(const Program *program, const Device *device, Bytes *log,
                      cl_build_status *state) {
    const char *kept = program->logs ? program->logs[device - program->context->devices] : NULL;
    *state = CL_BUILD_ERROR;
    if (program->handle)
        TRY(query_build(program->handle, device->id, CL_PROGRAM_BUILD_STATUS, sizeof *state, state,
                        NULL));
    if (program->handle && !kept)
        return read_log(program->handle, device->id, log);
    TRY(bytes_allocate(log, kept ? strlen(kept) : 0));
    if (kept)
        memcpy(log->data, kept, log->size);
    return NULL;
}

static Status query(const Program *program, cl_uint what, size_t size, void *value,
                    size_t *needed) {
    return status_of(clGetProgramInfo(program->handle, what, size, value, needed),
                     "clGetProgramInfo");
}

Status program_source(const Program *program, Bytes *source) {
    size_t size = 0;
    TRY(query(program, CL_PROGRAM_SOURCE, 0, NULL, &size));
    TRY(bytes_allocate(source, size));
    if (size > 0)
        TRY(query(program, CL_PROGRAM_SOURCE, size, source->data, NULL));
    source->size = strlen(source->data);
    return NULL;
}

/* The driver lists binaries by the program's own devices. Each array has room for them all. */
static Status fetch_binaries(const Program *program, cl_device_id *ids, size_t *sizes,
                             char **binaries, Bytes *all, Span *spans) {
    const Context *context = program->context;
    size_t count = 0, total = 0;
    TRY(query(program, CL_PROGRAM_DEVICES, context->device_count * sizeof(cl_device_id), ids,
              &count));
    count /= sizeof(cl_device_id);
    TRY(query(program, CL_PROGRAM_BINARY_SIZES, count * sizeof *sizes, sizes, NULL));
    for (size_t i = 0; i < count; i++)
        total += sizes[i];
    TRY(bytes_allocate(all, total));
    memset(spans, 0, context->device_count * sizeof *spans);
    for (size_t i = 0, next = 0; i < count; next += sizes[i++]) {
        const Device *device;
        TRY(device_find(context->devices, context->device_count, ids[i], &device));
        spans[device - context->devices] = (Span){next, sizes[i]};
        binaries[i] = sizes[i] ? all->data + next : NULL;
    }
    return query(program, CL_PROGRAM_BINARIES, count * sizeof *binaries, binaries, NULL);
}

Status program_binaries(const Program *program, Bytes *all, Span *spans) {
    cl_uint most = program->context->device_count;
    cl_device_id *ids = calloc(most, sizeof(cl_device_id));
    size_t *sizes = calloc(most, sizeof *sizes);
    char **binaries = calloc(most, sizeof *binaries);
    Status status = ids && sizes && binaries
                        ? fetch_binaries(program, ids, sizes, binaries, all, spans)
                        : out_of_memory();
    free(ids);
    free(sizes);
    free(binaries);
    return status;
}

Status program_kernel_names(const Program *program, Bytes *names) {
    size_t kernels = 0, size = 0;
    TRY(query(program, CL_PROGRAM_NUM_KERNELS, sizeof kernels, &kernels, NULL));
    if (kernels > 0)
        TRY(query(program, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &size));
    TRY(bytes_allocate(names, size));
    return size > 0 ? query(program, CL_PROGRAM_KERNEL_NAMES, size, names->data, NULL) : NULL;
}
