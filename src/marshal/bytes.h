/* Strings of many megabytes, most of whose cost is the first touch of their pages. */
#ifndef CLBUILD_BYTES_H
#define CLBUILD_BYTES_H

#include "marshal/prelude.h"

enum { LONG_STRING_BYTES = 1 << 20 };

/* As lua_pushlstring, for at least LONG_STRING_BYTES. */
const char *push_long_string(lua_State *L, const void *bytes, size_t size);

/* Such a string with undefined contents, to be filled in before any Lua code sees it. Lua neither
 * shares nor hashes a new string of that length. Pushes scratch memory first. */
char *push_blank_string(lua_State *L, size_t size);

#endif
