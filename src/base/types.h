/* Element types: OpenCL C's scalars and vectors, and structs of them. */
#ifndef CLBUILD_TYPES_H
#define CLBUILD_TYPES_H

#include "base/status.h"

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

/* NULL if there is no such type. */
const Type *type_vector(Scalar scalar, unsigned lanes);
const Type *type_named(const char *name);

/* Walks the built-in types: returns number `index`, or NULL past the last. */
const Type *type_builtin(size_t index);

/* Structs are the same when their fields are, whatever they are called. */
bool type_same(const Type *a, const Type *b);

/* Fails if the size of `count` elements could not even be counted. */
Status type_check_count(const Type *type, size_t count);

#endif
