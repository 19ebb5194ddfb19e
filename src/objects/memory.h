/* One allocation, shared by the views, mappings and pending transfers that use it. */
#ifndef CLBUILD_MEMORY_H
#define CLBUILD_MEMORY_H

#include "base/types.h"
#include "objects/queue.h"

struct Memory {
    size_t references;
    cl_mem handle;
    size_t bytes;
    cl_mem_flags access; /* what kernels may do */

    void *mapped;     /* the host's pointer to a pinned allocation or a mapping */
    Memory *source;   /* what a mapping maps; a mapping has no handle of its own */
    size_t transfers; /* pending ones that use `mapped` */
    unsigned mappings, write_mappings;

    bool is_reusable;        /* it may become a spare */
    bool left_default_queue; /* another queue has used it */
    void *shared;            /* its address, if it is shared virtual memory */
    Memory *next_shared;
};

/* What buffers, host arrays and images start with. */
typedef struct Array {
    Member member;
    Memory *memory;
    const Type *type; /* kept alive by the second user value */
    size_t count;
} Array;

extern const Choice access_choices[];

/* Pushes an array that is not alive yet. `type` is the stack index of its element type, or 0. */
void *array_push(lua_State *L, int parent, const Class *class, size_t size, int type);

/* Makes it alive, with empty memory for the caller to fill in; release copes with any stage. */
Memory *array_adopt_new(lua_State *L, Array *array, Context *context);
void array_release(Object *object);

int array_get_type(lua_State *L);
int array_get_bytes(lua_State *L);
int array_length(lua_State *L);

static inline size_t array_bytes(const Array *array) {
    return array->count * array->type->size;
}

void memory_drop(Context *context, Memory *memory);

/* Raises if the array is larger than a device allocates at once. */
void memory_check_limit(lua_State *L, const Context *context, const Array *array);

/* One try at giving the array's memory its handle and first contents. */
typedef struct Outcome {
    cl_int code;
    const char *call;
} Outcome;
typedef Outcome Allocator(lua_State *L, Array *array, const void *request);

/* Allocates for a new array. It checks the devices' limit, collects garbage when
 * enough device memory has piled up, and collects and tries again if the device is full. */
void memory_allocate(lua_State *L, Array *array, Allocator *allocate, const void *request);

/* Frees all that can be freed, for a device that is full. It can release any object. */
void reclaim_memory(lua_State *L, Context *context);

/* Raises if the host has it mapped in a way that rules this use out. */
void memory_check_unmapped(lua_State *L, const Memory *memory, bool writes, const char *what);

/* Readies it for a command on the default queue that gives Lua no way to order it after others. */
void memory_bring_home(lua_State *L, Context *context, Memory *memory, bool writes);

/* Frees the shared allocations that nothing refers to, unless a gate holds up work. */
void shared_memory_sweep(Context *context);

#endif
