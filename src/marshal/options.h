/* Reading arguments and option tables. `what` names the value in an error. */
#ifndef CLBUILD_OPTIONS_H
#define CLBUILD_OPTIONS_H

#include "base/words.h"
#include "marshal/prelude.h"

cl_ulong check_choice(lua_State *L, int index, const Choice *choices, const char *what);

/* Unlike lua_tointegerx, takes no string for a number. */
static inline bool to_integer(lua_State *L, int index, lua_Integer *integer) {
    int whole = 0;
    *integer = lua_type(L, index) == LUA_TNUMBER ? lua_tointegerx(L, index, &whole) : 0;
    return whole;
}

lua_Integer check_integer(lua_State *L, int index, const char *what);
size_t check_size(lua_State *L, int index, size_t least, const char *what);

/* A string without NULs, safe to hand to C. */
const char *check_text(lua_State *L, int index, const char *what);

/* A number, or a list of 1 to 3, each at least `least`. Returns how many it stored. */
cl_uint check_sizes(lua_State *L, int index, size_t least, size_t sizes[3], const char *what);

/* The length of a table whose keys are exactly 1 to n. */
size_t check_list(lua_State *L, int index, const char *what);

/* check_list for long lists: it looks only at the key that follows the last item, which is where
 * a traversal finds any other. */
size_t check_dense(lua_State *L, int index, const char *what);

/* The optional positions i and j at `index` and the slot after it, within `length` elements. */
Span check_span(lua_State *L, int index, size_t length);

/* `count` elements from the optional position at `index`. */
Span check_placement(lua_State *L, int index, size_t count, size_t length);

/* The position at `index`, as an offset. */
size_t check_position(lua_State *L, int index, size_t length);

_Noreturn void fail_unknown_option(lua_State *L, int key, const char *const *keys);

/* Accepts nil, or a table with no key outside the NULL-terminated `keys`. */
void options_check(lua_State *L, int index, const char *const *keys);

/* Pushes the option's value, nil included, and returns whether it was given. */
bool option_push(lua_State *L, int options, const char *key);
bool option_flag(lua_State *L, int options, const char *key, bool fallback);
/* The table keeps the string alive. NULL if there is none. */
const char *option_text(lua_State *L, int options, const char *key);
size_t option_size(lua_State *L, int options, const char *key, size_t least, size_t fallback);
cl_ulong option_choice(lua_State *L, int options, const char *key, const Choice *choices,
                       cl_ulong fallback);

#endif
