#ifndef CLBUILD_QUEUE_H
#define CLBUILD_QUEUE_H

#include "objects/context.h"

/* A command's name in messages and traces. A copy, since a kernel may go before its launch ends. */
typedef struct Label {
    char text[96];
} Label;

/* Owned by its context, which keeps one that Lua has released for as long as a gate holds it up. */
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

typedef struct QueueObject {
    Member member;
    Queue *queue;
} QueueObject;

extern const Class queue_class;
extern const luaL_Reg queue_context_methods[];

static inline bool queue_is_out_of_order(const Queue *queue) {
    return queue->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
}

/* Oclgrind runs the queue inside clFlush, so one with a gate is flushed when the gate opens. */
static inline cl_int queue_flush(const Queue *queue) {
    return queue->gates ? CL_SUCCESS : clFlush(queue->handle);
}

Queue *queue_create(lua_State *L, Context *context, const Device *device,
                    cl_command_queue_properties properties);
Queue *queue_borrow(lua_State *L, Context *context, cl_command_queue handle);
void queue_destroy(Context *context, Queue *queue);

/* Destroys the released queues that no gate holds up any more. */
void queues_sweep(Context *context);

void queue_push_default(lua_State *L, int context);
void queue_push_foreign(lua_State *L, int context, cl_command_queue handle);

/* check_call for a call that waited: a failure there is most likely a kernel's. */
void queue_check(lua_State *L, const Queue *queue, cl_int code, const char *call);

/* Waits, and raises any failure that has not been reported yet. */
void queue_finish(lua_State *L, Context *context, Queue *queue);

#endif
