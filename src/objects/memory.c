#include "objects/memory.h"

#include "objects/spares.h"
#include "objects/task.h"

/* Device memory is invisible to Lua's collector, and the generational one ignores step hints. So
 * we count it, and collect in full at twice what survived the last time, or at this. */
#define LEAST_COLLECTION_BYTES ((size_t)256 << 20)

const Choice access_choices[] = {
    {"rw", CL_MEM_READ_WRITE},
    {"r", CL_MEM_READ_ONLY},
    {"w", CL_MEM_WRITE_ONLY},
    {"read_write", CL_MEM_READ_WRITE},
    {"read_only", CL_MEM_READ_ONLY},
    {"write_only", CL_MEM_WRITE_ONLY},
    {0},
};

void *array_push(lua_State *L, int parent, const Class *class, size_t size, int type) {
    const Type *element = type ? type_check(L, type) : NULL;
    Array *array = member_new(L, parent, class, size, 1);
    array->type = element;
    if (type) {
        lua_pushvalue(L, type);
        lua_setiuservalue(L, -2, 2);
    }
    return array;
}

Memory *array_adopt_new(lua_State *L, Array *array, Context *context) {
    array->memory = calloc(1, sizeof(Memory));
    if (!array->memory)
        fail_out_of_memory(L);
    array->memory->references = 1;
    member_adopt(&array->member, context);
    return array->memory;
}

void array_release(Object *object) {
    Array *array = (Array *)object;
    memory_drop(array->member.context, array->memory);
    shared_memory_sweep(array->member.context);
    context_drop(array->member.context);
}

int array_get_type(lua_State *L) {
    const Array *array = lua_touserdata(L, 1);
    type_push(L, array->type);
    return 1;
}

int array_get_bytes(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)array_bytes(lua_touserdata(L, 1)));
    return 1;
}

int array_length(lua_State *L) {
    const Array *array = lua_touserdata(L, 1);
    object_use(L, &array->member.object, NULL);
    lua_pushinteger(L, (lua_Integer)array->count);
    return 1;
}

void shared_memory_sweep(Context *context) {
    for (Memory **link = &context->shared_memory, *memory; (memory = *link);) {
        if (memory->references > 0) {
            link = &memory->next_shared;
            continue;
        }
        /* The driver does not count a kernel's use of a pointer, as it does that of a buffer. */
        for (const Queue *queue = context->queues; queue; queue = queue->next)
            if (queue->gates || clFinish(queue->handle) != CL_SUCCESS)
                return;
        *link = memory->next_shared;
        context->shared_memory_version++;
        clSVMFree(context->handle, memory->shared);
        free(memory);
    }
}

static void unmap(Context *context, Memory *memory) {
    Memory *source = memory->source;
    if (!source) {
        clEnqueueUnmapMemObject(context->side_queue, memory->handle, memory->mapped, 0, NULL, NULL);
        clFinish(context->side_queue);
        return;
    }
    clEnqueueUnmapMemObject(context->default_queue->handle, source->handle, memory->mapped, 0, NULL,
                            NULL);
    context->has_implicit_work = true;
    source->mappings--;
    source->write_mappings -= memory->access != CL_MEM_READ_ONLY;
    memory_drop(context, source);
}

static void release_handle(Context *context, Memory *memory) {
    if (memory->mapped)
        unmap(context, memory);
    if (memory->handle)
        clReleaseMemObject(memory->handle);
    memory->mapped = memory->handle = NULL;
}

void memory_drop(Context *context, Memory *memory) {
    if (--memory->references > 0)
        return;
    context->state->device_bytes -= memory->bytes;
    if (!memory->is_reusable || memory->left_default_queue ||
        !spares_offer(context, memory->handle, memory->bytes)) {
        release_handle(context, memory);
        context->bytes_freed += memory->bytes;
    }
    if (!memory->shared)
        free(memory);
}

static bool is_out_of_memory(cl_int code) {
    return code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_RESOURCES ||
           code == CL_OUT_OF_HOST_MEMORY;
}

/* A full collection, unless the collector is stopped. */
static void collect_garbage(lua_State *L, State *state) {
    if (lua_gc(L, LUA_GCISRUNNING) == 1)
        lua_gc(L, LUA_GCCOLLECT);
    state->collect_at = 2 * state->device_bytes;
}

void reclaim_memory(lua_State *L, Context *context) {
    context->references++; /* its last object may be among the garbage, or be released by some */
    collect_garbage(L, context->state);
    spares_free(context);
    context_drain(context);
    context_drop(context);
}

void memory_check_limit(lua_State *L, const Context *context, const Array *array) {
    size_t bytes = type_bytes(L, array->type, array->count);
    for (const Device *device = context->devices; device < context->devices + context->device_count;
         device++)
        if (bytes > device->allocation_bytes)
            fail_code(L, CL_INVALID_BUFFER_SIZE, "clCreateBuffer",
                      "%zu elements of %s need %zu bytes, but %s allocates at most %llu at once "
                      "(max_mem_alloc_size)",
                      array->count, array->type->name, bytes, device->name.text,
                      (unsigned long long)device->allocation_bytes);
}

/* The driver frees a released buffer only once the commands that use it have run. */
static void let_driver_free(Context *context) {
    if (!context->default_queue->gates)
        clFinish(context->default_queue->handle);
    tasks_retire(context);
    context->bytes_freed = 0;
}

static Outcome allocate_anew(lua_State *L, Array *array, Allocator *allocate, const void *request) {
    Context *context = array->member.context;
    spares_make_way(context, array_bytes(array));
    if (context->bytes_freed >= LEAST_COLLECTION_BYTES / 2)
        let_driver_free(context);
    Outcome outcome = allocate(L, array, request);
    if (!is_out_of_memory(outcome.code))
        return outcome;
    release_handle(context, array->memory);
    reclaim_memory(L, context);
    return allocate(L, array, request);
}

void memory_allocate(lua_State *L, Array *array, Allocator *allocate, const void *request) {
    Context *context = array->member.context;
    State *state = context->state;
    memory_check_limit(L, context, array);
    size_t bytes = array_bytes(array), total = state->device_bytes + bytes;
    if (bytes == 0)
        return;
    if (total > state->collect_at && total > LEAST_COLLECTION_BYTES) {
        collect_garbage(L, state);
        state->collect_at += 2 * bytes;
    }
    Memory *memory = array->memory;
    memory->handle = memory->is_reusable ? spares_take(context, bytes) : NULL;
    context->has_implicit_work |= memory->handle != NULL; /* its last owner's */
    Outcome outcome =
        memory->handle ? (Outcome){CL_SUCCESS, NULL} : allocate_anew(L, array, allocate, request);
    if (outcome.code != CL_SUCCESS) {
        size_t in_use = state->device_bytes;
        object_release(&array->member.object);
        fail_code(L, outcome.code, outcome.call,
                  "cannot allocate %zu bytes for %s %s, with %zu bytes in use", bytes,
                  article(array->member.object.class->name), array->member.object.class->name,
                  in_use);
    }
    memory->bytes = bytes;
    state->device_bytes += bytes;
}

void memory_check_unmapped(lua_State *L, const Memory *memory, bool writes, const char *what) {
    if (writes ? memory->mappings : memory->write_mappings)
        fail(L, "state", "%s%sthe buffer is mapped; release the host array that map returned first",
             what ? what : "", what ? ": " : "");
}

void memory_bring_home(lua_State *L, Context *context, Memory *memory, bool writes) {
    memory_check_unmapped(L, memory, writes, NULL);
    if (!memory->left_default_queue)
        return;
    bool is_home = true;
    for (const Queue *queue = context->queues; queue; queue = queue->next) {
        if (queue->gates)
            is_home = false;
        else if (queue != context->default_queue)
            queue_check(L, queue, clFinish(queue->handle), "clFinish");
    }
    memory->left_default_queue = !is_home;
}
