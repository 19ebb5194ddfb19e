#ifndef CLBUILD_BUFFER_H
#define CLBUILD_BUFFER_H

#include "objects/memory.h"

/* A typed view of memory. An empty one may have no handle behind it. */
typedef struct Buffer {
    Array array;
    size_t offset; /* in bytes */
    cl_mem region; /* a slice's sub-buffer, made when a kernel first needs it */
} Buffer;

extern const Class buffer_class;
extern const luaL_Reg buffer_context_methods[];

/* The handle that stands for exactly this view: NULL if it is empty. */
cl_mem buffer_handle(lua_State *L, Buffer *buffer, const char *what);

/* Pushes a buffer around a host's handle, retaining it. `type` is a stack index. */
void buffer_push_foreign(lua_State *L, int context, int type, cl_mem handle);

#endif
