/* One of the driver's slow calls on a program, as data that the background thread can perform. It
 * holds its own references, so the program and its context may be released meanwhile. */
#ifndef CLBUILD_BUILD_CALL_H
#define CLBUILD_BUILD_CALL_H

#include "runtime/background.h"
#include "runtime/program.h"

typedef enum { CALL_COMPILE, CALL_BUILD, CALL_LINK, CALL_BINARIES, CALL_PROBE } BuildCallKind;

/* What the pointers lead to must stay as it is until build_call_close. */
typedef struct BuildRequest {
    BuildCallKind kind;
    bool is_quick;    /* not worth a trip to the background thread */
    bool wants_annex; /* there; see annex.h */
    Devices devices;
    const char *text;   /* the options, or the name of a probe's kernel */
    const char *folder; /* of a unit's headers */
    const cl_program *inputs;
    cl_uint input_count;
    bool log_in_callback;
    Span *spans;   /* gets the places of the binaries */
    void *answers; /* gets a probe's */
    size_t answer_bytes;
    cl_mem subject; /* a probe's second argument, if it has one; the context keeps it alive */
} BuildRequest;

typedef struct BuildCall {
    Errand errand;
    BuildRequest request;
    Context *context; /* NULL until it is open */
    Program program;
    cl_uint inputs_held;
    cl_int code; /* of a compile, build or link */
    Bytes binaries;
    bool has_failed; /* in any other way, which `failure` tells */
    Failure failure;
} BuildCall;

/* The call must be zeroed. Close it after a failure too. */
Status build_call_open(BuildCall *call, Context *context, cl_program handle, BuildRequest request);

/* Performs it on this thread. */
void build_call_perform(BuildCall *call);

/* For a call that has been performed. A new handle and its logs go to `program`. */
Status build_call_conclude(BuildCall *call, Program *program);

/* Waits, if the background thread is performing it. */
void build_call_close(BuildCall *call);

#endif
