/* Making and ending a context, and what it keeps for all its members. */
#ifndef CLBUILD_CONTEXT_H
#define CLBUILD_CONTEXT_H

#include "runtime/block.h"

/* Returns a context with no references and no handle, or NULL if memory has run out. One of the
 * next two functions completes it; if that fails, it can still be dropped. */
Context *context_new(cl_uint device_count, Owner *owner);

/* The devices are distinct, and of one platform. */
Status context_open(Context *context, const cl_device_id *ids);

/* Makes an OpenCL context for its devices. */
Status context_new_handle(const Context *context, cl_context *handle);

/* Wraps and retains a host program's handles. `queue` may be NULL. */
Status context_borrow(Context *context, const cl_device_id *ids, cl_context handle,
                      cl_command_queue queue);

/* Makes it a checked context. Call this before it has any buffer. */
void context_start_checking(Context *context, bool seeks_nans);

/* Drops a reference. The last one waits for all work, and frees everything. In a finalizer, or if
 * the work seems endless, the context stays with its owner until context_end succeeds. */
void context_drop(Context *context);

/* Frees a context that has no references, if its work ends in time. With NULL it does not wait. */
void context_end(Context *context, const Patience *patience);

/* Gives the context's one sampler with these settings. */
Status context_sampler(Context *context, bool normalized, cl_addressing_mode addressing,
                       cl_filter_mode filter, cl_sampler *sampler);

Status context_start_trace(Context *context);

#endif
