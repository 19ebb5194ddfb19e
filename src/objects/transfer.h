/* Moving a buffer's elements: its own methods on the default queue, and those of queues. */
#ifndef CLBUILD_TRANSFER_H
#define CLBUILD_TRANSFER_H

#include "objects/buffer.h"

extern const luaL_Reg transfer_buffer_methods[];
extern const luaL_Reg transfer_queue_methods[];

int buffer_get_element(lua_State *L);
int buffer_set_element(lua_State *L);

bool buffers_overlap(const Buffer *a, Span in_a, const Buffer *b, Span in_b);

/* Repeats a pattern, whose size is a power of two up to 128, over a span of bytes. */
cl_int enqueue_pattern(cl_command_queue queue, cl_mem memory, const void *pattern, size_t size,
                       Span bytes, cl_event *event);

#endif
