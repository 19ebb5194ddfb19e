/* A device's limits, which allocations and launches are checked against, and its quirks. */
#ifndef CLBUILD_DEVICE_H
#define CLBUILD_DEVICE_H

#include "base/status.h"

/* The flags of lua/clbuild/support/quirks.lua that C acts on. That file says which drivers have
 * each, and why. */
typedef struct Quirks {
    bool runs_elsewhere;
    bool release_waits_for_kernels; /* also assumed of every device that is no CPU */
    bool stages_writes_slowly;
    bool times_launches_slowly;
    bool fills_count_in_31_bits;
    bool finish_skips_flushed_work;
    bool flush_runs_the_queue;
    bool ignores_slice_offsets;
    bool waits_for_lost_server;
} Quirks;

typedef struct Device {
    cl_device_id id;
    Phrase name;
    size_t max_item_sizes[3];
    cl_ulong local_bytes, constant_bytes, allocation_bytes;
    cl_uint address_bits, alignment_bits;
    bool is_cpu; /* and nothing else, as a simulator claims to be */
    Quirks quirks;
} Device;

/* Whether its memory is the process's own, and its commands share the process's cores. */
static inline bool device_is_local_cpu(const Device *device) {
    return device->is_cpu && !device->quirks.runs_elsewhere;
}

Status device_query(cl_device_id id, cl_device_info what, size_t size, void *value);

/* Fills in a device whose quirks are set. */
Status device_measure(cl_device_id id, Device *device);

/* clFinish, for one of the device's queues that may have been flushed. */
cl_int device_finish(const Device *device, cl_command_queue queue);

/* A remote device whose server has gone: the driver waits for it to come back, for ever. */
bool device_is_cut_off(const Device *device);

/* In bytes: what a slice's start must be a multiple of for a kernel to take it on all of them. */
size_t devices_alignment(const Device *devices, cl_uint count);

/* Finds `id` among a context's devices, or fails with its name. */
Status device_find(const Device *devices, cl_uint count, cl_device_id id, const Device **found);

#endif
