#include "runtime/release.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct Release {
    struct Release *next;
    cl_mem memory;
    cl_kernel kernel;
    cl_program program;
} Release;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_size_t stalled_queues;
static Release *put_off;

static void perform(const Release *release) {
    if (release->memory)
        clReleaseMemObject(release->memory);
    if (release->kernel)
        clReleaseKernel(release->kernel);
    if (release->program)
        clReleaseProgram(release->program);
}

static void perform_when_safe(Release release) {
    Release *kept = NULL;
    if (stalled_queues) {
        pthread_mutex_lock(&lock);
        kept = stalled_queues ? malloc(sizeof *kept) : NULL;
        if (kept) {
            release.next = put_off;
            *kept = release;
            put_off = kept;
        }
        pthread_mutex_unlock(&lock);
    }
    if (!kept)
        perform(&release);
}

void release_memory(cl_mem memory) {
    perform_when_safe((Release){.memory = memory});
}

void release_kernel(cl_kernel kernel) {
    perform_when_safe((Release){.kernel = kernel});
}

void release_program(cl_program program) {
    perform_when_safe((Release){.program = program});
}

void set_stalled(ExitDuty *queue_duty, bool is_stalled) {
    if (queue_duty->is_stalled == is_stalled)
        return;
    queue_duty->is_stalled = is_stalled;
    pthread_mutex_lock(&lock);
    stalled_queues = is_stalled ? stalled_queues + 1 : stalled_queues - 1;
    Release *due = stalled_queues ? NULL : put_off;
    if (due)
        put_off = NULL;
    pthread_mutex_unlock(&lock);
    for (Release *next; due; due = next) {
        next = due->next;
        perform(due);
        free(due);
    }
}
