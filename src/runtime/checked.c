#include "runtime/checked.h"

#include "runtime/block.h"
#include "runtime/chain.h"
#include "runtime/fill.h"
#include "runtime/inspection.h"
#include "runtime/memory.h"
#include "runtime/watch.h"

/* A zone is made long enough for one element for each work item, up to this. */
#define LONGEST_ZONE ((size_t)64 << 20)
#define MOST_INSPECTION_BYTES ((size_t)256 << 20)
enum { SHORTEST_ZONE = 4096, BYTES_FOR_A_COPY = 256 << 10 };

typedef struct Launch {
    const Kernel *kernel;
    const Queue *queue;
    Inspection *inspection;
    const Parameter **parameters; /* by suspect */
    Chain chain;
} Launch;

static const View *view_of(const Launch *launch, size_t suspect) {
    assert(launch->parameters[suspect]);
    return launch->parameters[suspect]->argument.view;
}

/* An empty buffer shares nothing, and so gets a guard of its own around no bytes. */
static bool share_memory(const Launch *launch, size_t a, size_t b) {
    const View *left = view_of(launch, a), *right = view_of(launch, b);
    return a == b || (left->memory == right->memory && left->count > 0 && right->count > 0);
}

/* Shared virtual memory is left out, since a copy of it would be at another address. */
static void list_suspects(Launch *launch) {
    const Kernel *kernel = launch->kernel;
    Inspection *inspection = launch->inspection;
    for (const Parameter *each = kernel->parameters;
         each < kernel->parameters + kernel->parameter_count; each++) {
        const View *view = each->argument.view;
        if (!view || each->argument.is_image || (view->memory->shared && view->count > 0))
            continue;
        launch->parameters[inspection->suspect_count] = each;
        Suspect *suspect = &inspection->suspects[inspection->suspect_count++];
        *suspect = (Suspect){.bytes = {view->offset, view_bytes(view)},
                             .element_size = view->type->size,
                             .read_only = each->read_only};
        snprintf(suspect->parameter.text, sizeof suspect->parameter.text, "%s", each->name);
    }
}

static void watch(Inspection *inspection, Guard *guard, int64_t offset, size_t size) {
    if (size > 0)
        inspection->watched[inspection->watched_count++] =
            (Watched){guard, offset, size, guard->repairs, NULL};
}

/* What the launch was given of one memory. */
typedef struct Extent {
    Span hull;
    size_t overrun; /* how far past it one element for each work item would reach */
    bool has_gaps;
} Extent;

/* The end of the slices that cover `from` without a gap, and the start of the next one after that.
 */
static size_t covered_until(const Launch *launch, size_t first, size_t from, size_t *next) {
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        *next = SIZE_MAX;
        for (size_t i = first; i < launch->inspection->suspect_count; i++) {
            size_t start = view_of(launch, i)->offset, end = start + view_bytes(view_of(launch, i));
            if (!share_memory(launch, first, i) || end <= from)
                continue;
            has_grown |= start <= from;
            *next = start > from && start < *next ? start : *next;
            from = start <= from ? end : from;
        }
    }
    return from;
}

static Extent extent_of(const Launch *launch, size_t first) {
    size_t start = SIZE_MAX, end = 0, next;
    double reach = 0;
    for (size_t i = first; i < launch->inspection->suspect_count; i++) {
        const Suspect *each = &launch->inspection->suspects[i];
        if (!share_memory(launch, first, i))
            continue;
        start = each->bytes.first < start ? each->bytes.first : start;
        end = each->bytes.first + each->bytes.count > end ? each->bytes.first + each->bytes.count
                                                          : end;
        if (!each->read_only)
            reach = fmax(reach, (double)each->bytes.first +
                                    launch->inspection->work_items * (double)each->element_size);
    }
    return (Extent){{start, end - start},
                    (size_t)fmin(fmax(reach - (double)end, 0), (double)LONGEST_ZONE),
                    covered_until(launch, first, start, &next) < end};
}

static Status copy_slice(Launch *launch, size_t suspect, bool is_inward) {
    const Suspect *each = &launch->inspection->suspects[suspect];
    const View *view = view_of(launch, suspect);
    if (view->count == 0)
        return NULL;
    cl_mem real = view->memory->handle, copy = each->guard->outer;
    size_t in_copy = each->guard->lead + each->bytes.first;
    Chain *chain = &launch->chain;
    cl_int code = is_inward ? clEnqueueCopyBuffer(chain->queue, real, copy, view->offset, in_copy,
                                                  each->bytes.count, CHAINED(chain))
                            : clEnqueueCopyBuffer(chain->queue, copy, real, in_copy, view->offset,
                                                  each->bytes.count, CHAINED(chain));
    return chain_advance(chain, code, "clEnqueueCopyBuffer");
}

static Status paint_gaps(Launch *launch, size_t first, Guard *guard, Span hull) {
    Chain *chain = &launch->chain;
    size_t size = guard->bytes / sizeof guard->pattern * sizeof guard->pattern, next;
    for (size_t end = covered_until(launch, first, hull.first, &next); next != SIZE_MAX;
         end = covered_until(launch, first, next, &next))
        watch(launch->inspection, guard, (int64_t)(end - hull.first), next - end);
    Fill fill = {guard->outer, guard->pattern, sizeof guard->pattern, {guard->lead, size}, NULL};
    if (size == 0)
        return NULL;
    return chain_advance(chain, fill_enqueue(launch->queue, fill, CHAINED(chain)),
                         "clEnqueueFillBuffer");
}

static Status set_argument(const Launch *launch, size_t suspect, cl_mem handle) {
    cl_uint position = (cl_uint)(launch->parameters[suspect] - launch->kernel->parameters);
    return status_of(clSetKernelArg(launch->kernel->handle, position, sizeof(cl_mem), &handle),
                     "clSetKernelArg");
}

/* Gives a guard to every suspect that shares its memory with `first`. */
static Status guard_memory(Launch *launch, size_t first) {
    Context *context = launch->kernel->context;
    Inspection *inspection = launch->inspection;
    Extent extent = extent_of(launch, first);
    Guard *guard = view_of(launch, first)->memory->guard;
    bool is_in_place = guard && extent.hull.count == guard->bytes && !extent.has_gaps &&
                       (guard->data || extent.overrun <= SHORTEST_ZONE);
    if (is_in_place) {
        guard->references++;
    } else {
        TRY(guard_new(context, (GuardRequest){.bytes = extent.hull.count, .after = extent.overrun},
                      &guard));
        inspection->held_bytes += guard->bytes + guard->after + BYTES_FOR_A_COPY;
    }
    guard->references--;
    for (size_t i = first; i < inspection->suspect_count; i++) {
        if (share_memory(launch, first, i)) {
            inspection->suspects[i].guard = guard;
            inspection->suspects[i].bytes.first -= extent.hull.first;
            guard->references++;
        }
    }
    if (extent.has_gaps)
        TRY(paint_gaps(launch, first, guard, extent.hull));
    if (!guard->data) {
        watch(inspection, guard, (int64_t)guard->bytes, guard->after);
        watch(inspection, guard, -(int64_t)guard->before, guard->before);
    }
    for (size_t i = first; i < inspection->suspect_count && !is_in_place; i++) {
        Suspect *each = &inspection->suspects[i];
        if (each->guard != guard)
            continue;
        TRY(copy_slice(launch, i, true));
        TRY(guard_window(guard, each->bytes, 0, &each->window));
        TRY(set_argument(launch, i, each->window));
    }
    return NULL;
}

/* A slice that the kernel may only read can still be written through its neighbour. */
static bool may_have_changed(const Inspection *inspection, const Suspect *suspect) {
    for (size_t i = 0; i < inspection->suspect_count; i++)
        if (inspection->suspects[i].guard == suspect->guard && !inspection->suspects[i].read_only)
            return true;
    return false;
}

/* The searches use the guard's own buffer, which they can read whatever the access. */
static Status list_nan_searches(Launch *launch) {
    const Kernel *kernel = launch->kernel;
    Inspection *inspection = launch->inspection;
    size_t suspect = 0;
    for (const Parameter *each = kernel->parameters;
         each < kernel->parameters + kernel->parameter_count; each++) {
        const View *view = each->argument.view;
        if (launch->parameters[suspect] == each) {
            const Suspect *guarded = &inspection->suspects[suspect++];
            TRY(nans_add(&inspection->nans, each, guarded->guard->outer,
                         guarded->guard->lead + guarded->bytes.first));
        } else if (view) {
            TRY(nans_add(&inspection->nans, each, view->memory->handle, view->offset));
        }
    }
    return NULL;
}

static Status search_for_nans(Launch *launch, bool is_after) {
    const Inspection *inspection = launch->inspection;
    if (inspection->nans.count == 0)
        return NULL;
    return nans_enqueue(launch->kernel->context, &inspection->nans, inspection->evidence->marks,
                        is_after, &launch->chain);
}

static Status read_back(Chain *chain, cl_mem from, Span bytes, unsigned char **room) {
    cl_int code = clEnqueueReadBuffer(chain->queue, from, CL_FALSE, bytes.first, bytes.count, *room,
                                      CHAINED(chain));
    *room += bytes.count;
    return chain_advance(chain, code, "clEnqueueReadBuffer");
}

static Status read_evidence(Launch *launch) {
    Inspection *inspection = launch->inspection;
    if (!inspection->evidence)
        return NULL;
    unsigned char *room = inspection->evidence->memory.mapped;
    inspection->nans.findings = inspection->evidence->memory.mapped;
    if (inspection->nans.count > 0)
        TRY(read_back(&launch->chain, inspection->evidence->marks,
                      (Span){0, inspection->nans.count * sizeof(cl_uint)}, &room));
    TRY(asserts_enqueue_after(&inspection->asserts, launch->kernel->context, &launch->chain,
                              &room));
    for (Watched *each = inspection->watched;
         each < inspection->watched + inspection->watched_count; each++) {
        Span bytes = {(size_t)((int64_t)each->guard->lead + each->offset), each->size};
        each->copy = room;
        TRY(read_back(&launch->chain, each->guard->outer, bytes, &room));
    }
    return NULL;
}

static Status enqueue_aftermath(Launch *launch) {
    Inspection *inspection = launch->inspection;
    Chain *chain = &launch->chain;
    bool has_pages = false;
    for (size_t i = 0; i < inspection->suspect_count; i++) {
        const Suspect *each = &inspection->suspects[i];
        assert(each->guard);
        has_pages |= each->guard->data != NULL;
        if (each->window && may_have_changed(inspection, each))
            TRY(copy_slice(launch, i, false));
    }
    TRY(search_for_nans(launch, true));
    TRY(read_evidence(launch));
    if (!has_pages)
        return NULL;
    cl_int code = clEnqueueNativeKernel(chain->queue, inspection_search_pages, &inspection,
                                        sizeof(Inspection *), 0, NULL, NULL, CHAINED(chain));
    return chain_advance(chain, code, "clEnqueueNativeKernel");
}

static Status enqueue_all(Launch *launch, const Range *range, const Command *command,
                          Enqueuer *enqueue, cl_int *code) {
    Inspection *inspection = launch->inspection;
    Chain *chain = &launch->chain;
    TRY(asserts_enqueue_before(&inspection->asserts, launch->kernel, range, chain));
    list_suspects(launch);
    for (size_t i = 0; i < inspection->suspect_count; i++)
        if (!inspection->suspects[i].guard)
            TRY(guard_memory(launch, i));
    TRY(list_nan_searches(launch));
    TRY(inspection_take_evidence(launch->kernel->context, inspection));
    TRY(search_for_nans(launch, false));

    Command kernel_alone = *command;
    kernel_alone.wait_count = chain->wait_count;
    kernel_alone.wait_list = chain->wait_list;
    *code = enqueue(launch->kernel, range, &kernel_alone);
    if (*code != CL_SUCCESS)
        return NULL;
    Task *task = command->task;
    task->last_event = chain->next = task->event;
    task->event = NULL;
    TRY(chain_advance(chain, clRetainEvent(chain->next), "clRetainEvent"));
    return enqueue_aftermath(launch);
}

/* The driver must be left with the arguments that the kernel's parameters say it has. */
static void restore_arguments(const Launch *launch) {
    for (size_t i = 0; i < launch->inspection->suspect_count; i++) {
        const View *view = view_of(launch, i);
        cl_uint position = (cl_uint)(launch->parameters[i] - launch->kernel->parameters);
        cl_mem handle = view->count == 0 ? NULL
                        : view->offset   ? view->sub_buffer
                                         : view->memory->handle;
        if (launch->inspection->suspects[i].window &&
            clSetKernelArg(launch->kernel->handle, position, sizeof(cl_mem), &handle) != CL_SUCCESS)
            launch->kernel->parameters[position].argument = (Argument){0};
    }
}

Status checked_enqueue(const Kernel *kernel, const Range *range, Command *command,
                       Enqueuer *enqueue, cl_int *code) {
    Launch launch = {kernel,
                     command->queue,
                     inspection_new(kernel->parameter_count),
                     calloc(kernel->parameter_count + 1, sizeof(Parameter *)),
                     {command->queue->handle, command->wait_count, command->wait_list, NULL, NULL}};
    Inspection *inspection = launch.inspection;
    if (!inspection || !launch.parameters) {
        free(inspection);
        free(launch.parameters);
        return out_of_memory();
    }
    inspection->culprit.kernel = phrase("%s", kernel->name);
    snprintf(inspection->culprit.where, sizeof inspection->culprit.where, "%s",
             command->where ? command->where : "");
    inspection->work_items =
        (double)range->size[0] * (double)range->size[1] * (double)range->size[2];

    Status status = enqueue_all(&launch, range, command, enqueue, code);
    restore_arguments(&launch);
    free(launch.parameters);
    command->context->inspection_bytes += inspection->held_bytes;
    if (!status && *code == CL_SUCCESS) {
        command->task->event = launch.chain.last;
        command->task->inspection = inspection;
        return NULL;
    }
    /* What was enqueued may still use the inspection's memory. Behind a gate, that is lost for
     * good. */
    bool is_idle = !launch.chain.last || (!command->gated_wait_count && !command->queue->blocker);
    if (launch.chain.last && is_idle)
        clWaitForEvents(1, &launch.chain.last);
    if (launch.chain.last)
        clReleaseEvent(launch.chain.last);
    if (is_idle)
        inspection_free(command->context, inspection);
    return status;
}

static const char *image_use(const Parameter *parameter) {
    return parameter->read_only ? "read" : parameter->write_only ? "written" : "read and written";
}

/* A device may cache what it reads through one parameter, and miss a write through the other. */
static Status check_images(const Kernel *kernel, const char *where) {
    const Parameter *end = kernel->parameters + kernel->parameter_count;
    for (const Parameter *a = kernel->parameters; a < end; a++) {
        for (const Parameter *b = a + 1; a->argument.is_image && b < end; b++) {
            if (!b->argument.is_image || a->argument.view->memory != b->argument.view->memory ||
                (a->read_only == b->read_only && a->write_only == b->write_only))
                continue;
            Status status = failure("fault",
                                    "%s was given one image to be %s as %s and %s as %s; OpenCL "
                                    "leaves the result undefined\nhint: write to a second image",
                                    kernel->name, image_use(a), a->name, image_use(b), b->name);
            status->culprit.kernel = phrase("%s", kernel->name);
            status->culprit.parameter = phrase("%s", (b->read_only ? a : b)->name);
            snprintf(status->culprit.where, sizeof status->culprit.where, "%s", where ? where : "");
            return status;
        }
    }
    return NULL;
}

Status checked_prepare(const Kernel *kernel, const Command *command) {
    Context *context = command->context;
    TRY(check_images(kernel, command->where));
    if (context->seeks_nans)
        TRY(nans_prepare(kernel));
    if (context->inspection_bytes <= MOST_INSPECTION_BYTES && !guards_are_over_budget())
        return NULL;
    for (size_t i = 0; i < context->task_count; i++)
        if (context->tasks[i]->inspection && !context->tasks[i]->is_gated)
            TRY(block_on_task(context, context->tasks[i], patience_of(NO_TIMEOUT)));
    watch_retire(context);
    return NULL;
}
