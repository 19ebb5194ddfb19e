#include "marshal/bytes.h"

#include "marshal/scratch.h"
#include "os/pages.h"

typedef struct Allocator {
    lua_State *L;
    lua_Alloc allocate;
    void *data;
} Allocator;

/* Stands in for one call. It steps aside first, since a failure there raises an error. */
static void *allocate_huge(void *data, void *old, size_t old_size, size_t size) {
    const Allocator *own = data;
    lua_setallocf(own->L, own->allocate, own->data);
    void *block = own->allocate(own->data, old, old_size, size);
    pages_prefer_huge(block, size);
    return block;
}

/* Only the allocator sees the string's memory before Lua copies into it. */
const char *push_long_string(lua_State *L, const void *bytes, size_t size) {
    Allocator own = {.L = L};
    own.allocate = lua_getallocf(L, &own.data);
    lua_setallocf(L, allocate_huge, &own);
    return lua_pushlstring(L, bytes, size);
}

/* Pages that have never been written cost no memory, and next to no time to read. */
char *push_blank_string(lua_State *L, size_t size) {
    return (char *)push_long_string(L, scratch_push(L, size), size);
}
