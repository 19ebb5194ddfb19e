/* The elements that a constructor or a write is given, and those that a read gives back. */
#ifndef CLBUILD_CONTENTS_H
#define CLBUILD_CONTENTS_H

#include "objects/memory.h"

typedef struct Contents {
    size_t count;
    const void *data; /* NULL for a bare count, and for a host array until contents_data */
    int host;         /* the stack index of a host array, or 0 */
} Contents;

/* A list, bytes or a host array; with `or_count`, also a number. May push scratch memory. */
Contents contents_check(lua_State *L, int index, const Type *type, bool or_count);

/* The bytes. Good until the next Lua allocation, which could release a host array. */
const void *contents_data(lua_State *L, const Contents *contents);

/* Raises unless the two have the same element type. */
void check_same_type(lua_State *L, const Type *wanted, int given, const char *what);

/* Copies a span of the array at index 1 into `out`, waiting for it. */
typedef void Reader(lua_State *L, Span span, void *out);

/* Pushes that span as a list, or as a string. */
int contents_push(lua_State *L, Reader *read, Span span, bool as_bytes);

/* The method behind array[i]. */
int contents_push_element(lua_State *L, Reader *read);

#endif
