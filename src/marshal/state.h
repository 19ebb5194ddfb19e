/* The module's data for one lua_State, kept in its registry. */
#ifndef CLBUILD_STATE_H
#define CLBUILD_STATE_H

#include "marshal/prelude.h"

typedef enum { RANGE_GROUP, RANGE_OFFSET, RANGE_QUEUE, RANGE_WAIT, RANGE_KEY_COUNT } RangeKey;

extern const char *const range_key_names[];

typedef struct State {
    /* Interned, so that a launch tells a range's keys apart by address. */
    const char *range_keys[RANGE_KEY_COUNT];
    const void *buffer_metatable; /* likewise, to tell a buffer */
    size_t device_bytes;          /* held by live buffers, images and host arrays */
    size_t collect_at;            /* the level of device_bytes that asks for a full collection */
} State;

void state_open(lua_State *L);
State *state_get(lua_State *L);

#endif
