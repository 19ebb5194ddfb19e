#include "runtime/pipeline.h"

#include "runtime/fault_record.h"
#include "runtime/launch.h"
#include "runtime/lease.h"
#include "runtime/memory.h"
#include "runtime/wait.h"

/* The queue holds about twice this many steps at most. That keeps a device busy, and is fewer than
 * make NVIDIA's driver block in a call that nothing can cut short. */
enum { STEPS_IN_A_BATCH = 256 };

Pipeline *pipeline_new(Context *context) {
    Pipeline *pipeline = malloc(sizeof *pipeline);
    if (pipeline)
        *pipeline =
            (Pipeline){.references = 1, .context = context, .number = ++context->recordings_made};
    return pipeline;
}

void pipeline_drop(Pipeline *pipeline) {
    Context *context = pipeline->context;
    if (--pipeline->references > 0)
        return;
    for (size_t i = 0; i < pipeline->step_count; i++) {
        if (pipeline->steps[i]->nested)
            pipeline_drop(pipeline->steps[i]->nested);
        step_free(context, pipeline->steps[i]);
    }
    for (size_t i = 0; i < pipeline->use_count; i++)
        memory_drop(context, pipeline->uses[i].memory);
    for (size_t i = 0; i < pipeline->lease_count; i++)
        lease_drop(pipeline->leases[i]);
    shared_memory_sweep(context);
    free(pipeline->steps);
    free(pipeline->uses);
    free(pipeline->leases);
    free(pipeline);
}

Status pipeline_check_leases(const Pipeline *pipeline) {
    for (size_t i = 0; i < pipeline->lease_count; i++)
        if (pipeline->leases[i]->is_revoked)
            return failure("state",
                           "the pipeline uses %s that has been released, first at %s\nhint: keep "
                           "it until the last run, or record the pipeline again",
                           pipeline->leases[i]->what, pipeline->leases[i]->where);
    return NULL;
}

/* Waits for the batch before the last, and puts a marker behind the last. */
static Status end_batch(Context *context, Patience patience) {
    Queue *queue = context->default_queue;
    if (queue->gated_count)
        return NULL;
    if (queue->batch_end) {
        TRY(block_on_event(context, queue, queue->batch_end, patience));
        clReleaseEvent(queue->batch_end);
    }
    queue->batch_end = NULL;
    queue->batch_steps = 0;
    cl_int code = clEnqueueMarkerWithWaitList(queue->handle, 0, NULL, &queue->batch_end);
    TRY(status_after_wait(context, queue, code, "clEnqueueMarkerWithWaitList"));
    return status_after_wait(context, queue, clFlush(queue->handle), "clFlush");
}

/* Rounds 1, 2, 4, 8, ... give their launches events, for the reason in launch.c. */
static bool next_round_needs_events(Pipeline *pipeline) {
    if (pipeline->failures_seen != pipeline->context->failure_count) {
        pipeline->failures_seen = pipeline->context->failure_count;
        pipeline->rounds = 0;
    }
    pipeline->rounds++;
    return (pipeline->rounds & (pipeline->rounds - 1)) == 0;
}

static Status blame(const Step *step, Status status) {
    if (step->where && !status->culprit.where[0])
        snprintf(status->culprit.where, sizeof status->culprit.where, "%s", step->where);
    return status;
}

static Status submit_step(Context *context, Step *step, bool is_lean, bool needs_events) {
    if (!is_lean || !step->is_one_call || context->default_queue->gated_count)
        return step_submit(context, step, needs_events);
    TRY(launch_at_once(step->action.launch.kernel, &step->range));
    if (step->action.launch.ticket)
        fault_record_note_launch(context, step->action.launch.ticket);
    return NULL;
}

/* A checked launch has commands for each argument's guards, and every event takes room too. */
static size_t weight_of(const Context *context, const Step *step) {
    return context->checking ? 8 * (1 + step->view_count) : context->trace ? 4 : 1;
}

/* A wait may be cut short, so it comes between rounds, or in a long round between algorithms. */
static bool batch_ends_before(const Pipeline *pipeline, size_t position) {
    return pipeline->context->default_queue->batch_steps >= STEPS_IN_A_BATCH &&
           (position == 0 || (pipeline->step_count > STEPS_IN_A_BATCH &&
                              !pipeline->steps[position]->is_within_call));
}

static Status replay(Pipeline *pipeline, uint64_t times, Patience patience) {
    Context *context = pipeline->context;
    const Owner *owner = context->owner;
    for (; times > 0 && pipeline->step_count > 0; times--) {
        if (owner->is_interrupted(owner->data))
            return failure("interrupt", "running a pipeline");
        bool needs_events = next_round_needs_events(pipeline);
        bool is_lean = !needs_events && !context->checking && !context->trace;
        for (size_t i = 0; i < pipeline->step_count; i++) {
            Step *step = pipeline->steps[i];
            if (batch_ends_before(pipeline, i))
                TRY(end_batch(context, patience));
            context->default_queue->batch_steps += weight_of(context, step);
            Status status = step->nested ? replay(step->nested, step->times, patience)
                                         : submit_step(context, step, is_lean, needs_events);
            /* The user has no event for this work, so other queues must be kept behind it. */
            context->has_implicit_work = true;
            if (status)
                return blame(step, status);
        }
    }
    return NULL;
}

Status pipeline_run(Pipeline *pipeline, uint64_t times, Patience patience) {
    Context *context = pipeline->context;
    TRY(pipeline_check_leases(pipeline));
    for (size_t i = 0; times > 0 && i < pipeline->use_count; i++) {
        const Use *use = &pipeline->uses[i];
        if (use->memory->mappings || use->memory->used_by_other_queue)
            TRY(wait_for_other_queues(context, use->memory, use->writes));
    }
    if (pipeline->may_report)
        TRY(fault_record_clear_reported(context));
    return replay(pipeline, times, patience);
}
