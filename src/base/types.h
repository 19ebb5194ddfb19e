/* Element types: OpenCL C's scalars and vectors, and structs of them. */
#ifndef CLBUILD_TYPES_H
#define CLBUILD_TYPES_H

#include "base/object.h"

typedef enum Scalar {
    SCALAR_CHAR,
    SCALAR_UCHAR,
    SCALAR_SHORT,
    SCALAR_USHORT,
    SCALAR_INT,
    SCALAR_UINT,
    SCALAR_LONG,
    SCALAR_ULONG,
    SCALAR_HALF,
    SCALAR_FLOAT,
    SCALAR_DOUBLE,
    SCALAR_COUNT
} Scalar;

typedef struct Field Field;

typedef struct Type {
    const char *name;
    size_t size, alignment;
    Scalar scalar;
    unsigned lanes; /* 1 for a scalar, 0 for a struct */
    const Field *fields;
    size_t field_count;
    int depth; /* of structs within structs */
} Type;

struct Field {
    const char *name;
    const Type *type;
    size_t offset;
    size_t length; /* 0 unless the field is an array */
};

extern const Class struct_class;

/* NULL if there is no such type. */
const Type *type_vector(Scalar scalar, unsigned lanes);
const Type *type_named(const char *name);

/* A type's name or a struct. Whoever keeps the result must keep that Lua value too. */
const Type *type_check(lua_State *L, int index);

/* Pushes what type_check took. */
void type_push(lua_State *L, const Type *type);

/* Structs are the same when their fields are, whatever they are called. */
bool type_same(const Type *a, const Type *b);

/* The size of `count` elements; raises if that is absurd. */
size_t type_bytes(lua_State *L, const Type *type, size_t count);

extern const luaL_Reg type_functions[];

#endif
