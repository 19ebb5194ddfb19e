#include "runtime/build_call.h"

#include "runtime/annex.h"
#include "runtime/context.h"
#include "runtime/reflection.h"
#include "runtime/release.h"

static Status run_probe(const Program *program, const BuildRequest *request) {
    Inquiry inquiry = {0};
    Status status = inquiry_open(&inquiry, program, request->text);
    if (!status && request->subject)
        status = status_of(clSetKernelArg(inquiry.kernel, 1, sizeof(cl_mem), &request->subject),
                           "clSetKernelArg");
    if (!status)
        status = inquiry_run(&inquiry, program->context, request->devices.ids[0], request->answers,
                             request->answer_bytes);
    inquiry_close(&inquiry);
    return status;
}

void build_call_perform(BuildCall *call) {
    const BuildRequest *request = &call->request;
    Program *program = &call->program;
    Status status = NULL;
    switch (request->kind) {
    case CALL_COMPILE:
    case CALL_BUILD:
        call->code =
            program_build(program, request->devices, request->text, request->kind == CALL_COMPILE);
        break;
    case CALL_LINK:
        call->code = program_link(program, request->devices, request->text, request->inputs,
                                  request->input_count, request->log_in_callback);
        break;
    case CALL_BINARIES: status = program_binaries(program, &call->binaries, request->spans); break;
    case CALL_PROBE: status = run_probe(program, request); break;
    }
    /* A failure belongs to the thread that met it. */
    call->has_failed = status != NULL;
    if (status)
        call->failure = *status;
}

static void perform_errand(Errand *errand) {
    BuildCall *call = (BuildCall *)errand;
    const BuildRequest *request = &call->request;
    AnnexWork work = {request->devices, request->text, request->inputs, request->input_count};
    if (!request->wants_annex ||
        !annex_make_executable(call->context, &call->program, &work, &call->code))
        build_call_perform(call);
}

Status build_call_open(BuildCall *call, Context *context, cl_program handle, BuildRequest request) {
    context->references++;
    call->context = context;
    call->program.context = context;
    call->request = request;
    call->errand =
        (Errand){perform_errand, wakeup_retain(context->wakeup), .folder = request.folder};
    if (handle)
        TRY(status_of(clRetainProgram(handle), "clRetainProgram"));
    call->program.handle = handle;
    for (; call->inputs_held < request.input_count; call->inputs_held++)
        TRY(status_of(clRetainProgram(request.inputs[call->inputs_held]), "clRetainProgram"));
    return NULL;
}

Status build_call_conclude(BuildCall *call, Program *program) {
    if (call->request.kind == CALL_LINK || call->request.wants_annex) {
        Program earlier = *program;
        *program = call->program;
        call->program = earlier;
    }
    if (!call->has_failed)
        return NULL;
    Status status = failure(NULL, "%s", ""); /* this thread's own, to copy into */
    *status = call->failure;
    return status;
}

void build_call_close(BuildCall *call) {
    if (!call->context || process_is_forked_child)
        return;
    errand_withdraw(&call->errand);
    wakeup_release(call->errand.wakeup);
    for (cl_uint i = 0; i < call->inputs_held; i++)
        release_program(call->request.inputs[i]);
    free(call->binaries.data);
    program_clear(&call->program);
    context_drop(call->context);
}
