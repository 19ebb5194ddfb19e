/* Lua values to device bytes and back. Tables are read raw, so no script runs meanwhile. */
#ifndef CLBUILD_CONVERT_H
#define CLBUILD_CONVERT_H

#include "base/types.h"
#include "marshal/object.h"
#include "marshal/options.h"

/* Why a value does not fit its type: `path` leads to the part at fault, as in "[3].mass". */
typedef struct Mismatch {
    Phrase path;
    char reason[400];
} Mismatch;

/* Each fills `out` whole, padding included, or returns false. */
bool encode_scalar(lua_State *L, int index, Scalar scalar, void *out);
bool encode(lua_State *L, int index, const Type *type, void *out, Mismatch *mismatch);

_Noreturn void fail_mismatch(lua_State *L, const char *what, const Mismatch *mismatch);

/* Pushes scratch memory holding the value as one element. With `spread`, a number stands for a
 * vector of that number. */
void *push_encoded(lua_State *L, int index, const Type *type, bool spread);

/* Pushes scratch memory holding the first `count` items of the list at `index`. */
void *push_encoded_list(lua_State *L, int index, const Type *type, size_t count);

void push_decoded(lua_State *L, const Type *type, const void *data);

/* Raises unless a Lua table can hold `count` items. */
void check_table_size(lua_State *L, size_t count);
void push_decoded_list(lua_State *L, const Type *type, const void *data, size_t count);

#endif
