#include "base/status.h"

#include <stdarg.h>
#include <stdatomic.h>

static atomic_bool driver_has_given_up;

void status_note_driver_gave_up(void) {
    driver_has_given_up = true;
}

static Status record(const char *kind, cl_int code, const char *call, const char *format,
                     va_list arguments) {
    static _Thread_local Failure latest;
    /* Made apart, since the arguments may quote the failure that this one replaces. */
    Failure made = {.kind = kind, .code = code, .call = call};
    vsnprintf(made.text, sizeof made.text, format, arguments);
    static const char hint[] =
        "\nhint: the driver gave up after a kernel's fault; the process must restart";
    bool may_stem_from_it = code == CL_OUT_OF_RESOURCES || code == CL_INVALID_COMMAND_QUEUE;
    size_t length = strlen(made.text);
    if (driver_has_given_up && may_stem_from_it && !strstr(made.text, hint))
        snprintf(made.text + length, sizeof made.text - length, "%s", hint);
    latest = made;
    return &latest;
}

Status failure(const char *kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Status status = record(kind, CL_SUCCESS, NULL, format, arguments);
    va_end(arguments);
    return status;
}

Status failure_code(cl_int code, const char *call, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Status status = record(NULL, code, call, format, arguments);
    va_end(arguments);
    return status;
}

Status out_of_memory(void) {
    return failure("limit", "the host is out of memory");
}

Status status_about(const char *subject, Status status) {
    if (!status)
        return NULL;
    const char *kind = status->kind;
    status = failure_code(status->code, status->call, "%s: %s", subject, status->text);
    status->kind = kind;
    return status;
}
