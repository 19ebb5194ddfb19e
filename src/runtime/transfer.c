#include "runtime/transfer.h"

#include "runtime/command.h"
#include "runtime/fill.h"
#include "runtime/gate.h"
#include "runtime/memory.h"
#include "runtime/progress.h"
#include "runtime/wait.h"
#include "runtime/watch.h"

/* A short read follows the kernel in the queue at once, and so saves a round trip. It goes through
 * the context's own memory, which stays valid if the wait is given up. */
static Status read_behind_kernel(Command *command, cl_mem buffer, Span bytes, void *into) {
    Context *context = command->context;
    void *arrival = context->small_reads.memory->mapped;
    command->needs_task = true;
    command->held = context->small_reads.memory;
    TRY(gates_check_none(command->queue->gated_count));
    TRY(command_open(command));
    cl_int code = clEnqueueReadBuffer(command->queue->handle, buffer, CL_FALSE, bytes.first,
                                      bytes.count, arrival, 0, NULL, command_event(command));
    if (command_close(command, code, "clEnqueueReadBuffer"))
        return status_after_wait(context, command->queue, code, "clEnqueueReadBuffer");
    Task *task = command->task;
    task->references++;
    Status status = block_on_task(context, task, patience_of(NO_TIMEOUT));
    if (!status) {
        code = clWaitForEvents(1, &task->event);
        queue_note_finished(command->queue);
        status = watch_report(context);
    }
    task_drop(task);
    TRY(status);
    TRY(status_after_wait(context, command->queue, code, "clWaitForEvents"));
    memcpy(into, arrival, bytes.count);
    return NULL;
}

Status transfer_read(Context *context, const View *buffer, Span span, void *into) {
    Span bytes = view_span(buffer, span);
    if (bytes.count == 0)
        return NULL;
    Command command = command_on_default_queue(context, "read");
    command.bytes = bytes.count;
    TRY(wait_for_other_queues(context, buffer->memory, false));
    if (command.queue->may_run_long && context->small_reads.memory &&
        bytes.count <= context->small_reads.count)
        return read_behind_kernel(&command, buffer->memory->handle, bytes, into);
    TRY(command_open_blocking(&command));
    cl_int code =
        clEnqueueReadBuffer(command.queue->handle, buffer->memory->handle, CL_TRUE, bytes.first,
                            bytes.count, into, 0, NULL, command_event(&command));
    return command_close_blocking(&command, code, "clEnqueueReadBuffer");
}

Status transfer_write(Context *context, const View *buffer, Span span, const void *from) {
    Span bytes = view_span(buffer, span);
    if (bytes.count == 0)
        return NULL;
    Command command = command_on_default_queue(context, "write");
    command.bytes = bytes.count;
    TRY(wait_for_other_queues(context, buffer->memory, true));
    TRY(command_open_blocking(&command));
    cl_int code =
        clEnqueueWriteBuffer(command.queue->handle, buffer->memory->handle, CL_TRUE, bytes.first,
                             bytes.count, from, 0, NULL, command_event(&command));
    return command_close_blocking(&command, code, "clEnqueueWriteBuffer");
}

/* Fills one half of the pinned memory while the device takes the other. */
Status transfer_write_in_stages(Context *context, const View *buffer, Span span, const char *from) {
    enum { HALF = STAGES_BYTES / 2 };
    Span bytes = view_span(buffer, span);
    Command command = command_on_default_queue(context, "write");
    TRY(wait_for_other_queues(context, buffer->memory, true));
    TRY(command_open_blocking(&command));
    cl_command_queue queue = command.queue->handle;
    cl_int code = CL_SUCCESS;
    for (size_t done = 0; done < bytes.count && code == CL_SUCCESS; done += HALF) {
        size_t count = bytes.count - done < HALF ? bytes.count - done : HALF;
        char *stage = (char *)context->stages.memory->mapped + done % STAGES_BYTES;
        memcpy(stage, from + done, count);
        code = device_finish(command.queue->device, queue);
        if (code == CL_SUCCESS)
            code = clEnqueueWriteBuffer(queue, buffer->memory->handle, CL_FALSE, bytes.first + done,
                                        count, stage, 0, NULL, NULL);
        if (code == CL_SUCCESS)
            code = done + count < bytes.count ? clFlush(queue) : clFinish(queue);
    }
    if (code != CL_SUCCESS) /* the stages may be freed next */
        device_finish(command.queue->device, queue);
    return command_close_blocking(&command, code, "clEnqueueWriteBuffer");
}

static Status enqueue_copy(Context *context, const View *to, size_t at, const View *from,
                           Span span) {
    Span source = view_span(from, span);
    Command command = command_on_default_queue(context, "copy");
    command.bytes = 2 * source.count;
    TRY(command_open(&command));
    cl_int code = clEnqueueCopyBuffer(
        command.queue->handle, from->memory->handle, to->memory->handle, source.first,
        view_span(to, (Span){at, 0}).first, source.count, 0, NULL, command_event(&command));
    context->has_implicit_work = true;
    return command_close(&command, code, "clEnqueueCopyBuffer");
}

Status transfer_spread(Context *context, const View *buffer, Span span) {
    for (size_t done = 1; done < span.count; done *= 2) {
        size_t count = done < span.count - done ? done : span.count - done;
        TRY(enqueue_copy(context, buffer, span.first + done, buffer, (Span){span.first, count}));
    }
    return NULL;
}

bool transfer_has_pattern(const View *buffer, Span span) {
    size_t size = buffer->type->size;
    return size <= WIDEST_PATTERN && !(size & (size - 1)) &&
           view_span(buffer, span).first % size == 0;
}

Status transfer_fill(Context *context, const View *buffer, Span span, const void *element) {
    Span bytes = view_span(buffer, span);
    size_t size = buffer->type->size;
    if (span.count == 0)
        return NULL;
    TRY(wait_for_other_queues(context, buffer->memory, true));
    if (!transfer_has_pattern(buffer, span)) {
        TRY(transfer_write(context, buffer, (Span){span.first, 1}, element));
        return transfer_spread(context, buffer, span);
    }
    Command command = command_on_default_queue(context, "fill");
    command.bytes = bytes.count;
    TRY(command_open(&command));
    Fill fill = {buffer->memory->handle, element, size, bytes, command_first_event(&command)};
    cl_int code = fill_enqueue(command.queue, fill, 0, NULL, command_event(&command));
    context->has_implicit_work = true;
    return command_close(&command, code, "clEnqueueFillBuffer");
}

Status transfer_check_copy(const View *to, size_t at, const View *from) {
    if (views_overlap(to, (Span){at, from->count}, from, (Span){0, from->count}))
        return failure_code(CL_MEM_COPY_OVERLAP, "clEnqueueCopyBuffer",
                            "the source and the target overlap");
    return NULL;
}

Status transfer_copy(Context *context, const View *to, size_t at, const View *from) {
    Span all = {0, from->count};
    TRY(transfer_check_copy(to, at, from));
    if (all.count == 0)
        return NULL;
    TRY(wait_for_other_queues(context, to->memory, true));
    TRY(wait_for_other_queues(context, from->memory, false));
    return enqueue_copy(context, to, at, from, all);
}

Status transfer_map(Context *context, const View *buffer, Span span, Memory *mapping) {
    Span bytes = view_span(buffer, span);
    Memory *source = buffer->memory;
    bool writes = mapping->access != CL_MEM_READ_ONLY;
    TRY(wait_for_other_queues(context, source, writes));
    /* A failure reported after mapping would leave the buffer mapped until the next collection. */
    TRY(wait_for_queue(context, context->default_queue, patience_of(NO_TIMEOUT)));
    if (span.count == 0)
        return NULL;
    /* "w" keeps the contents too, so that elements left alone do not turn to garbage. */
    cl_int code;
    mapping->mapped = clEnqueueMapBuffer(context->default_queue->handle, source->handle, CL_TRUE,
                                         CL_MAP_READ | (writes ? CL_MAP_WRITE : 0), bytes.first,
                                         bytes.count, 0, NULL, NULL, &code);
    TRY(status_minding_loss(context, status_of(code, "clEnqueueMapBuffer")));
    mapping->source = source;
    source->references++;
    source->mappings++;
    source->write_mappings += writes;
    return NULL;
}
