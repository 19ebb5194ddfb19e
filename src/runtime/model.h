/* The runtime's data. A context owns its queues, watches tasks, and lends memory to views.
 * The functions on these types are in the other files of this folder. */
#ifndef CLBUILD_MODEL_H
#define CLBUILD_MODEL_H

#include "base/types.h"
#include "runtime/device.h"
#include "runtime/process.h"

typedef struct Memory Memory;
typedef struct Queue Queue;
typedef struct Trace Trace;

/* A command's name in messages and traces. A copy, since a kernel may go before its launch ends. */
typedef struct Label {
    char text[96];
} Label;

/* A gate is a user event that has not been finished. Only this thread can finish one, so blocking
 * on work behind a gate would never return. This is a set of them, one bit each. */
typedef uint64_t Gates;

/* Pending user events beyond this many share the last gate. */
enum { GATE_COUNT = 64 };

/* One allocation, shared by the views, mappings and pending transfers that use it. */
struct Memory {
    size_t references;
    cl_mem handle;
    size_t bytes;
    cl_mem_flags access; /* what kernels may do */

    void *mapped;     /* the host's pointer to a pinned allocation or a mapping */
    Memory *source;   /* what a mapping maps; a mapping has no handle of its own */
    size_t transfers; /* pending ones that use `mapped` */
    unsigned mappings, write_mappings;

    bool is_reusable;         /* it may become a spare */
    bool used_by_other_queue; /* one that is not the default queue may still be working on it */
    void *shared;             /* its address, if it is shared virtual memory */
    Memory *next_shared;
};

/* Typed elements within a memory: a buffer, a slice, a host array or an image's pixels. */
typedef struct View {
    Memory *memory; /* an empty one may have no handle */
    const Type *type;
    size_t count;
    size_t offset;     /* in bytes */
    cl_mem sub_buffer; /* of a slice, made when a kernel first needs it */
} View;

static inline size_t view_bytes(const View *view) {
    return view->count * view->type->size;
}

/* A command that has an event, or a user event. */
typedef struct Task {
    size_t references;
    cl_event event;
    cl_event first_event; /* of a command that the driver got in several parts, or NULL */
    Label label;
    bool is_kernel, is_user_event, is_profiled;
    bool abandoned; /* it waited for a user event that failed, which not every driver reports */
    bool reported;  /* its failure has been raised */
    unsigned queue_number;
    double enqueued_at; /* host seconds, while tracing */
    Gates gates;
    Memory *held;  /* host memory that must outlive it */
    ExitDuty duty; /* of a user event, until it is finished */
} Task;

/* The context keeps a released queue for as long as a gate holds it up. */
struct Queue {
    Queue *next;
    cl_command_queue handle;
    cl_command_queue untraced; /* the real handle, while a profiling one stands in */
    const Device *device;
    cl_command_queue_properties properties;
    unsigned number;
    Gates gates;     /* of anything in the queue */
    Gates inherited; /* of whatever is enqueued next */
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

/* Everything made from a context holds a reference to it, so they can go in any order. */
typedef struct Context {
    size_t references;
    cl_context handle;
    size_t *bytes_in_use; /* a total of device memory, which the owner may share among contexts */

    Queue *queues; /* all of them, linked */
    Queue *default_queue;
    cl_command_queue side_queue; /* for work on new memory, which need wait for nothing */
    unsigned queues_made;

    /* The default queue holds work that gave the user no event to wait for, such as a fill. */
    bool has_implicit_work;

    Task **tasks; /* those that have not been seen to end, oldest first */
    size_t task_count, task_capacity;
    Task *failure;          /* the first failed task that has not been reported */
    unsigned failure_count; /* of failures seen so far */
    cl_event *wait_list;    /* room for the command being enqueued */
    size_t wait_capacity;
    size_t gate_holders[GATE_COUNT];

    Memory *shared_memory; /* every SVM allocation, linked */
    unsigned shared_memory_version;
    size_t bytes_freed; /* since the driver was last given time to free them */
    Spare spares[4];
    size_t spare_count;

    /* One for each setting, kept to the end: a launch holds no reference to its sampler. */
    cl_sampler samplers[5 * 2 * 2];

    Trace *trace; /* NULL unless tracing */
    cl_uint device_count;
    Device devices[];
} Context;

#endif
