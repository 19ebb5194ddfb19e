#include "runtime/annex.h"

#include "runtime/context.h"

/* Room for a program's binaries, and for the driver's lists of them. */
typedef struct Binaries {
    Bytes all;
    Span *spans;
    size_t *sizes;
    const unsigned char **starts;
} Binaries;

static Status fetch(Binaries *binaries, const Program *program, Devices devices) {
    const Context *context = program->context;
    binaries->spans = calloc(context->device_count, sizeof *binaries->spans);
    binaries->sizes = calloc(devices.count, sizeof *binaries->sizes);
    binaries->starts = calloc(devices.count, sizeof *binaries->starts);
    if (!binaries->spans || !binaries->sizes || !binaries->starts)
        return out_of_memory();
    TRY(program_binaries(program, &binaries->all, binaries->spans));
    for (cl_uint i = 0; i < devices.count; i++) {
        const Device *device;
        TRY(device_find(context->devices, context->device_count, devices.ids[i], &device));
        Span span = binaries->spans[device - context->devices];
        binaries->sizes[i] = span.count;
        binaries->starts[i] = (const unsigned char *)binaries->all.data + span.first;
    }
    return NULL;
}

/* Makes `copy` in the OpenCL context `home`, from the binaries that `original` has for `devices`.
 */
static Status copy_binaries(Program *copy, cl_context home, const Program *original,
                            Devices devices) {
    Binaries binaries = {0};
    Status status = fetch(&binaries, original, devices);
    if (!status) {
        cl_int code;
        copy->handle = clCreateProgramWithBinary(home, devices.count, devices.ids, binaries.sizes,
                                                 binaries.starts, NULL, &code);
        status = status_of(code, "clCreateProgramWithBinary");
    }
    free(binaries.all.data);
    free(binaries.spans);
    free(binaries.sizes);
    free(binaries.starts);
    return status;
}

static Status build(const Program *program, const AnnexWork *work) {
    return status_of(program_build(program, work->devices, work->options, false), "clBuildProgram");
}

static Status load(Program *loaded, cl_context home, const Program *original,
                   const AnnexWork *work) {
    TRY(copy_binaries(loaded, home, original, work->devices));
    return build(loaded, work);
}

static Status build_copy(Program *made, const Program *original, const AnnexWork *work) {
    cl_context annex = made->context->annex;
    Bytes source = {0};
    Status status = program_source(original, &source);
    if (!status && source.size > 0) {
        cl_int code;
        made->handle =
            clCreateProgramWithSource(annex, 1, (const char **)&source.data, &source.size, &code);
        status = status_of(code, "clCreateProgramWithSource");
    }
    free(source.data);
    TRY(status);
    return made->handle ? build(made, work) : load(made, annex, original, work);
}

static Status link_copies(Program *made, const AnnexWork *work) {
    const Context *context = made->context;
    cl_program *inputs = calloc(work->input_count, sizeof(cl_program));
    if (!inputs)
        return out_of_memory();
    Status status = NULL;
    for (cl_uint i = 0; !status && i < work->input_count; i++) {
        Program original = {context, work->inputs[i], NULL}, copy = {0};
        status = copy_binaries(&copy, context->annex, &original, work->devices);
        inputs[i] = copy.handle;
    }
    if (!status) {
        cl_int code;
        made->handle = clLinkProgram(context->annex, work->devices.count, work->devices.ids,
                                     work->options, work->input_count, inputs, NULL, NULL, &code);
        status = status_of(code, "clLinkProgram");
    }
    for (cl_uint i = 0; i < work->input_count; i++)
        program_clear(&(Program){context, inputs[i], NULL});
    free(inputs);
    return status;
}

static Status adopt(Program *program, const Program *made, const AnnexWork *work) {
    const Context *context = program->context;
    Program trial = {.context = context}, result = trial;
    /* The driver finds its work again only for the very same call, hence the trial. */
    Status status = load(&trial, context->annex, made, work);
    status = status ? status : load(&result, context->handle, made, work);
    status = status ? status : program_keep_logs(&result, made->handle);
    program_clear(&trial);
    program_clear(status ? &result : program);
    if (!status)
        *program = result;
    return status;
}

bool annex_make_executable(Context *context, Program *program, const AnnexWork *work,
                           cl_int *code) {
    if (!context->annex && context_new_handle(context, &context->annex))
        return false;
    Program made = {.context = context};
    Status status = work->input_count ? link_copies(&made, work) : build_copy(&made, program, work);
    *code = status ? status->code : CL_SUCCESS;
    if (!status)
        status = adopt(program, &made, work);
    else if (*code == CL_BUILD_PROGRAM_FAILURE && work->devices.count == 1)
        status = program_keep_logs(program, made.handle); /* logs do not tell which device failed */
    program_clear(&made);
    return !status;
}
