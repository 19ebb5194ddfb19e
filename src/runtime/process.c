#include "runtime/process.h"

#include "os/clock.h"
#include "os/library.h"
#include "os/self.h"
#include "os/signals.h"
#include "os/thread.h"
#include "runtime/background.h"

#include <math.h>

volatile sig_atomic_t process_is_forked_child;

static Lock duties_lock = LOCK_INITIALIZER;
static ExitDuty duties = {.previous = &duties, .next = &duties};

typedef struct ExitWait {
    double deadline;
    bool heeds_ctrl_c, is_interrupted;
} ExitWait;

/* The interpreter's handler can no longer raise an error, but it shows that it has run. That must
 * be remembered, since LLVM puts a handler of its own back at the next step of a compile. */
static bool goes_on(ExitWait *wait) {
    wait->is_interrupted |= wait->heeds_ctrl_c && !ctrl_c_is_handled();
    return !wait->is_interrupted && monotonic_seconds() < wait->deadline;
}

/* Whether the queue's work ends by the deadline, and before any Ctrl-C. */
static bool drains(const ExitDuty *duty, ExitWait *wait) {
    cl_event marker;
    if ((wait->deadline == INFINITY && !wait->heeds_ctrl_c) ||
        duty->device->quirks.flush_runs_the_queue ||
        clEnqueueMarkerWithWaitList(duty->queue, 0, NULL, &marker) != CL_SUCCESS)
        return true;
    cl_int state = CL_QUEUED, code = clFlush(duty->queue);
    while (code == CL_SUCCESS && state > CL_COMPLETE && goes_on(wait)) {
        sleep_seconds(1e-4);
        code =
            clGetEventInfo(marker, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    }
    clReleaseEvent(marker);
    return state <= CL_COMPLETE || (code != CL_SUCCESS && !duty->is_stalled);
}

/* A driver torn down with work in flight crashes, and os.exit skips every finalizer. */
static void drain_at_exit(void) {
    if (process_is_forked_child)
        return;
    background_stop();
    ExitWait wait = {INFINITY, .heeds_ctrl_c = ctrl_c_is_handled()};
    lock_take(&duties_lock);
    for (ExitDuty *duty = duties.next; duty != &duties; duty = duty->next) {
        if (duty->user_event)
            clSetUserEventStatus(duty->user_event, USER_EVENT_FAILED);
        duty->user_event = NULL;
        if (duty->is_stalled) /* one endless kernel can hold up every queue */
            wait.deadline = monotonic_seconds() + STALLED_QUEUE_SECONDS;
    }
    bool is_stuck = false;
    for (ExitDuty *duty = duties.next; duty != &duties; duty = duty->next) {
        is_stuck = is_stuck || (duty->queue && !drains(duty, &wait));
        if (duty->queue && !is_stuck)
            device_finish(duty->device, duty->queue);
        duty->queue = NULL;
    }
    lock_give(&duties_lock);
    if (wait.is_interrupted)
        ctrl_c_end_process();
    /* The driver's own exit handlers would wait for a kernel that never ends, or crash under it. */
    if (is_stuck)
        self_cut_exit_short();
}

static void drain_with_main_thread(void *unused) {
    (void)unused;
    drain_at_exit();
}

/* PoCL compiles at a kernel's first launch, and the destructors that LLVM registers then would
 * run before our atexit handler. */
static void drain_before_destructors(void) {
    static _Thread_local bool seen;
    if (!seen)
        self_before_destructors(drain_with_main_thread);
    seen = true;
}

static void note_fork(void) {
    process_is_forked_child = 1;
}

static void install_handlers(void) {
    /* lua_close unloads C modules, but these handlers and the loader's state must outlive it. */
    library_keep_self();
    self_on_fork(note_fork);

    /* Drivers start up inside their first queries, and not all do so safely on two threads. */
    cl_platform_id platforms[64];
    cl_uint count = 0, devices;
    clGetPlatformIDs(COUNT_OF(platforms), platforms, &count);
    for (cl_uint i = 0; i < count && i < COUNT_OF(platforms); i++)
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 0, NULL, &devices);
    atexit(drain_at_exit);
}

Status failure_forked(void) {
    return failure(
        "state",
        "OpenCL cannot be used in a process forked after its first use; fork first, or start a "
        "new program");
}

Status process_enter_driver(void) {
    static Once once = ONCE_INITIALIZER;
    if (process_is_forked_child)
        return failure_forked();
    once_run(&once, install_handlers);
    drain_before_destructors();
    return NULL;
}

void exit_duty_add(ExitDuty *duty, const Device *device, cl_command_queue queue,
                   cl_event user_event) {
    lock_take(&duties_lock);
    *duty = (ExitDuty){&duties, duties.next, device, queue, user_event, false};
    duties.next->previous = duty;
    duties.next = duty;
    lock_give(&duties_lock);
}

void exit_duty_remove(ExitDuty *duty) {
    lock_take(&duties_lock);
    duty->previous->next = duty->next;
    duty->next->previous = duty->previous;
    lock_give(&duties_lock);
}
