/* The runtime's data. A context owns its queues, watches tasks, and lends memory to views.
 * The functions on these types are in the other files of this folder. */
#ifndef CLBUILD_MODEL_H
#define CLBUILD_MODEL_H

#include "base/types.h"
#include "os/wakeup.h"
#include "runtime/device.h"
#include "runtime/layout.h"
#include "runtime/process.h"
#include "runtime/warnings.h"

typedef struct Context Context;
typedef struct Evidence Evidence;
typedef struct FaultSite FaultSite;
typedef struct Floats Floats;
typedef struct Guard Guard;
typedef struct Inspection Inspection;
typedef struct Lease Lease;
typedef struct Memory Memory;
typedef struct NanFinder NanFinder;
typedef struct PastFault PastFault;
typedef struct Pipeline Pipeline;
typedef struct Queue Queue;
typedef struct Stopwatch Stopwatch;
typedef struct Tally Tally;
typedef struct Trace Trace;

/* A command's name in messages and traces. A copy, since a kernel may go before its launch ends. */
typedef struct Label {
    char text[96];
} Label;

/* One allocation, shared by the views, mappings and pending transfers that use it. */
struct Memory {
    size_t references;
    cl_mem handle;
    size_t bytes;
    bool is_charged;     /* its bytes are part of the context's memory_used */
    cl_mem_flags access; /* what kernels may do */
    Guard *guard;        /* in a checked context, what surrounds it, if it has room of its own */
    cl_mem parent;       /* what `handle` is a sub-buffer of, if it is one */
    size_t parent_offset;

    void *mapped;     /* the host's pointer; with no handle or source, it is from the heap */
    Memory *source;   /* what a mapping maps; a mapping has no handle of its own */
    size_t transfers; /* pending ones that use `mapped` */
    unsigned mappings, write_mappings;

    bool is_reusable;         /* it may become a spare */
    bool used_by_other_queue; /* one that is not the default queue may still be working on it */
    void *shared;             /* its address, if it is shared virtual memory */
    Memory *next_shared, **link_to_shared;

    uint64_t last_holder;   /* the number of the pipeline that last took a reference */
    size_t place_in_holder; /* among that one's uses */
};

/* Typed elements within a memory: a buffer, a slice, a host array or an image's pixels. */
typedef struct View {
    Memory *memory; /* an empty one may have no handle */
    const Type *type;
    size_t count;
    size_t offset;     /* in bytes */
    cl_mem sub_buffer; /* of a slice, made when a kernel first needs it */
    Lease *lease;      /* once a pipeline uses it */
    uint64_t birth;    /* the context's recordings_made when it was made */
    /* NULL if the elements lie side by side. If not, it has no handle and no action takes it. */
    const Layout *strided;
    /* Of a whole memory that one of our kernels is given: the elements that it addresses there. */
    const Layout *addressed;
} View;

static inline size_t view_bytes(const View *view) {
    return view->count * view->type->size;
}

/* What will signal the context's wakeup for a task. See await.h. */
typedef enum Awaiting { AWAITING_NOTHING, AWAITING_GATES, AWAITING_CALLBACK } Awaiting;

/* A command that has an event, or a user event. */
typedef struct Task {
    size_t references;
    cl_event event;
    /* If the driver got the command in several parts: the first and last that do its own work. */
    cl_event first_event, last_event;
    Label label;
    bool is_kernel, is_user_event, is_profiled;
    bool is_recorded; /* it stands for a pipeline's step, and has no event */
    bool abandoned;   /* it waited for a user event that failed, which not every driver reports */
    bool reported;    /* its failure has been raised */
    bool given_up;    /* a wait for it was cut short */
    Awaiting awaiting;
    unsigned queue_number;
    double enqueued_at;   /* host seconds, while tracing */
    Tally *tally;         /* where the trace adds up its time, or NULL */
    Stopwatch *stopwatch; /* while tracing on a driver with no timer */
    /* A gate is a user event that has not been finished. Only this thread can finish one, so
     * blocking on a task that is one, or is behind one, would never return. */
    bool is_gated;
    struct Task **behind; /* the gated tasks that it waits for, with a reference to each */
    size_t behind_count;
    bool is_no_obstacle;    /* scratch for turns.c */
    Queue *queue;           /* good only while it is gated */
    Inspection *inspection; /* of a checked launch */
    Memory *held;           /* host memory that must outlive it */
    ExitDuty duty;          /* of a user event, until it is finished */
} Task;

/* The context keeps a released queue until its work has ended. */
struct Queue {
    Queue *next;
    cl_command_queue handle;
    cl_command_queue untraced; /* the real handle, while a profiling one stands in */
    const Device *device;
    cl_command_queue_properties properties;
    unsigned number;
    size_t gated_count;    /* of its tasks */
    Task *blocker;         /* a gated task that whatever is enqueued next must wait for */
    cl_event before_gates; /* ends with the work that it had when it last became gated */
    bool may_run_long;     /* since it was last empty, it has had a kernel or a wait list */
    cl_event mark;         /* see progress.h */
    bool given_up;         /* a wait for the work before its mark was cut short */
    cl_event batch_end;    /* a marker behind the last whole batch of pipelines' steps */
    size_t batch_steps;    /* since that */
    bool released;
    Label last_kernel;
    ExitDuty duty;
};

static inline bool queue_is_out_of_order(const Queue *queue) {
    return queue->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
}

typedef struct Spare {
    cl_mem handle;
    size_t bytes;
} Spare;

typedef struct Spares {
    Spare *items;
    size_t count, capacity, bytes;
    size_t turn; /* of the next to give way */
} Spares;

enum { FAULT_SLOTS = 8, FAULT_COPIES = 64 };

/* See fault_record.h. */
typedef struct FaultRecord {
    View slots;    /* on the device */
    View copies;   /* a ring of them, in pinned memory */
    bool is_dirty; /* a launch that may report has come since the last copy */
    size_t copies_made, copies_seen;
    cl_event arrivals[FAULT_COPIES];
    /* For each slot, the first copy that cannot show a fault which has been reported already. It is
     * SIZE_MAX from that report until the slot is cleared. */
    size_t fresh_from[FAULT_SLOTS];
    FaultSite **sites; /* by their tickets, from 1; NULL where a ticket is free */
    size_t site_count, site_capacity;
    size_t held_sites, loose_sites; /* those that a pipeline's step holds, and the others */
    cl_mem asserts;                 /* see asserts.h; once made, it stays where it is */
    PastFault *past;                /* linked */
} FaultRecord;

typedef enum Checking {
    CHECKING_OFF,
    CHECKING_ZONES, /* a pattern around each buffer, read back after each launch */
    CHECKING_PAGES /* untouched pages around each buffer too, for a device that shares our memory */
} Checking;

/* What the contexts of one user of the runtime, such as a Lua state, have in common. */
typedef struct Owner {
    Context *contexts;   /* linked; one with no references is here until its work has ended */
    size_t bytes_in_use; /* by their memories, and by what they keep for reuse */
    bool is_collecting;  /* a finalizer is running, so nothing may wait */
    Warnings warnings;

    /* The way to cut a wait short. It is asked every few milliseconds. */
    bool (*is_interrupted)(const void *data);
    bool (*is_in_finalizer)(const void *data); /* of any kind, the user's too */
    const void *data;
} Owner;

/* Everything made from a context holds a reference to it, so they can go in any order. */
struct Context {
    size_t references;
    cl_context handle;
    cl_context annex; /* see annex.h; NULL until a job needs it */
    Owner *owner;
    Context *next;
    bool is_stalled; /* see progress.h */
    Wakeup *wakeup;  /* signalled when an awaited task or a job ends */

    Checking checking;
    bool seeks_nans;
    NanFinder *nan_finder; /* NULL until a launch needs it */
    Floats *floats;        /* of each type that it has met, linked */
    unsigned guards_made;
    Evidence *spare_evidence; /* linked */
    size_t inspection_bytes;  /* that pending launches hold for their checks */
    View small_reads;         /* pinned memory that short reads arrive in */
    View stages;              /* and that long writes leave from */

    FaultRecord faults;

    Queue *queues; /* all of them, linked */
    Queue *default_queue;
    Queue *side_queue; /* for work on new memory, which need wait for nothing; not in `queues` */
    unsigned queues_made;
    Label last_kernel; /* on any of them */

    /* The default queue holds work that gave the user no event to wait for, such as a fill. */
    bool has_implicit_work;

    Task **tasks; /* those that have not been seen to end, oldest first */
    size_t task_count, task_capacity;
    Task *failure;          /* the first failed task that has not been reported */
    unsigned failure_count; /* of failures seen so far */
    cl_event *wait_list;    /* room for the command being enqueued */
    size_t wait_capacity;
    Task **gated_waits; /* likewise; while recording, it has all the command's waits */
    size_t gated_wait_capacity;

    Memory *shared_memory;  /* every SVM allocation in use, linked */
    Memory *shared_garbage; /* those that nothing refers to any more */
    unsigned shared_memory_version;
    /* In bytes, of arrays and spares. The limit is SIZE_MAX if there is none. */
    size_t memory_used, memory_limit;
    size_t bytes_freed; /* since the driver was last given time to free them */
    Spares small_spares, large_spares;

    /* One for each setting, kept to the end: a launch holds no reference to its sampler. */
    cl_sampler samplers[5 * 2 * 2];

    Pipeline *recording; /* where commands go in place of the queue, or NULL */
    uint64_t recordings_made, outermost_recording; /* the second is 0 if none is open */

    Trace *trace; /* NULL unless tracing */
    cl_uint device_count;
    Device devices[];
};

/* A finalizer is no part of the function that is being recorded, so its commands run at once. */
static inline bool is_recording(const Context *context) {
    return context->recording && !context->owner->is_in_finalizer(context->owner->data);
}

/* Walks the context's queues and then its side queue. Start with NULL. */
static inline Queue *next_of_all_queues(const Context *context, const Queue *queue) {
    if (queue && queue == context->side_queue)
        return NULL;
    Queue *next = queue ? queue->next : context->queues;
    return next ? next : context->side_queue;
}

#endif
