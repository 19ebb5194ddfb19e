/* A context is counted, not owned by its Lua object: everything made from it holds a reference,
 * so the objects can be released in any order. */
#ifndef CLBUILD_CONTEXT_H
#define CLBUILD_CONTEXT_H

#include "base/state.h"
#include "objects/device.h"

typedef struct Queue Queue;
typedef struct Task Task;
typedef struct Trace Trace;
typedef struct Memory Memory;

/* A set of unfinished user events, one bit each. Only this thread can finish one, so blocking on
 * work that has a gate would never return. */
typedef uint64_t Gates;

/* Pending user events beyond this many share the last gate. */
enum { GATE_COUNT = 64 };

typedef struct Spare {
    cl_mem handle;
    size_t bytes;
} Spare;

typedef struct Context {
    size_t references;
    cl_context handle;
    State *state;

    Queue *queues; /* all of them, linked */
    Queue *default_queue;
    cl_command_queue side_queue; /* for work on new memory, which need wait for nothing */
    unsigned queues_made;

    /* The default queue holds work that gave Lua no event to wait for, such as a fill. */
    bool has_implicit_work;

    Task **tasks; /* commands whose end someone must see */
    size_t task_count, task_capacity;
    Task *failure;          /* the first failed task that has not been reported */
    unsigned failure_count; /* of failures seen so far */
    cl_event *wait_list;    /* room for the command being enqueued */
    size_t wait_capacity;
    size_t gate_holders[GATE_COUNT];

    Memory *shared_memory; /* every SVM allocation, linked */
    unsigned shared_memory_version;
    size_t bytes_freed; /* since the default queue last ran dry for that reason */
    Spare spares[4];
    size_t spare_count;

    /* One for each setting, kept to the end: a launch holds no reference to its sampler. */
    cl_sampler samplers[5 * 2 * 2];

    Trace *trace; /* NULL unless tracing */
    cl_uint device_count;
    Device devices[];
} Context;

/* The start of the context's own object and of everything made from it. The first user value of
 * the latter is the context's object. */
typedef struct Member {
    Object object;
    Context *context;
} Member;

extern const Class context_class;
extern const luaL_Reg context_functions[];

/* Pushes a new object, not yet alive, in the context of the member at `parent`. */
void *member_new(lua_State *L, int parent, const Class *class, size_t size, int user_values);

/* Makes it alive. From here on its class's release must end with context_drop. */
void member_adopt(Member *member, Context *context);

/* The release of a class that owns nothing else. */
void member_release(Object *object);

void member_use(lua_State *L, const Member *member, const Context *context, const char *what);

/* The context of the live member at `index`. */
Context *context_of(lua_State *L, int index, const Class *class);

void context_drop(Context *context);

/* Pushes a context object around a host's handles, retaining them. `queue` may be NULL. */
void context_push_foreign(lua_State *L, cl_context handle, cl_command_queue queue);

const Device *context_device(lua_State *L, const Context *context, cl_device_id id);
cl_command_queue context_side_queue(Context *context, cl_int *code);

/* Waits for every queue that no gate holds up, and raises nothing. */
void context_drain(Context *context);

#endif
