#include "base/status.h"

#include <stdarg.h>

static Status record(const char *kind, cl_int code, const char *call, const char *format,
                     va_list arguments) {
    static _Thread_local Failure latest;
    /* Made apart, since the arguments may quote the failure that this one replaces. */
    Failure made = {.kind = kind, .code = code, .call = call};
    vsnprintf(made.text, sizeof made.text, format, arguments);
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
