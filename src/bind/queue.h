/* The class queue. */
#ifndef CLBUILD_BIND_QUEUE_H
#define CLBUILD_BIND_QUEUE_H

#include "bind/member.h"

typedef struct QueueObject {
    Member member;
    Queue *queue;
} QueueObject;

extern const Class queue_class;

/* ctx:new_queue, once the context has been checked. */
int queue_new(lua_State *L);

/* Each pushes a queue of the context at stack index `context`. */
void queue_push_default(lua_State *L, int context);
void queue_push_borrowed(lua_State *L, int context, cl_command_queue handle);

#endif
