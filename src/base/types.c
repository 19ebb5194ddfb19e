#include "base/types.h"

#define VECTOR(text, kind, bytes, count, slots)                                                    \
    {                                                                                              \
        .name = (text), .size = (size_t)(bytes) * (slots), .alignment = (size_t)(bytes) * (slots), \
        .scalar = (kind), .lanes = (count)                                                         \
    }

/* A 3-vector takes the room of a 4-vector. */
#define FAMILY(name, kind, bytes)                                                                  \
    [kind] = {VECTOR(#name, kind, bytes, 1, 1),     VECTOR(#name "2", kind, bytes, 2, 2),          \
              VECTOR(#name "3", kind, bytes, 3, 4), VECTOR(#name "4", kind, bytes, 4, 4),          \
              VECTOR(#name "8", kind, bytes, 8, 8), VECTOR(#name "16", kind, bytes, 16, 16)}

enum { WIDTH_COUNT = 6 };

static const Type builtins[SCALAR_COUNT][WIDTH_COUNT] = {
    FAMILY(char, SCALAR_CHAR, 1),     FAMILY(uchar, SCALAR_UCHAR, 1),
    FAMILY(short, SCALAR_SHORT, 2),   FAMILY(ushort, SCALAR_USHORT, 2),
    FAMILY(int, SCALAR_INT, 4),       FAMILY(uint, SCALAR_UINT, 4),
    FAMILY(long, SCALAR_LONG, 8),     FAMILY(ulong, SCALAR_ULONG, 8),
    FAMILY(half, SCALAR_HALF, 2),     FAMILY(float, SCALAR_FLOAT, 4),
    FAMILY(double, SCALAR_DOUBLE, 8),
};

static const Choice long_spellings[] = {
    {"signed char", SCALAR_CHAR},
    {"unsigned char", SCALAR_UCHAR},
    {"short int", SCALAR_SHORT},
    {"signed short", SCALAR_SHORT},
    {"unsigned short", SCALAR_USHORT},
    {"unsigned short int", SCALAR_USHORT},
    {"signed", SCALAR_INT},
    {"signed int", SCALAR_INT},
    {"unsigned", SCALAR_UINT},
    {"unsigned int", SCALAR_UINT},
    {"long int", SCALAR_LONG},
    {"signed long", SCALAR_LONG},
    {"unsigned long", SCALAR_ULONG},
    {"unsigned long int", SCALAR_ULONG},
    {0},
};

const Type *type_vector(Scalar scalar, unsigned lanes) {
    for (int width = 0; width < WIDTH_COUNT; width++)
        if (builtins[scalar][width].lanes == lanes)
            return &builtins[scalar][width];
    return NULL;
}

const Type *type_named(const char *name) {
    for (int scalar = 0; scalar < SCALAR_COUNT; scalar++) {
        const Type *family = builtins[scalar];
        for (int width = 0; width < WIDTH_COUNT && family->name[0] == name[0]; width++)
            if (strcmp(family[width].name, name) == 0)
                return &family[width];
    }
    for (const Choice *spelling = long_spellings; spelling->name; spelling++)
        if (strcmp(spelling->name, name) == 0)
            return builtins[spelling->value];
    return NULL;
}

bool type_same(const Type *a, const Type *b) {
    if (a == b)
        return true;
    if (a->lanes > 0 || a->size != b->size || a->field_count != b->field_count)
        return false;
    for (size_t i = 0; i < a->field_count; i++) {
        const Field *left = &a->fields[i], *right = &b->fields[i];
        if (left->offset != right->offset || left->length != right->length ||
            strcmp(left->name, right->name) != 0 || !type_same(left->type, right->type))
            return false;
    }
    return true;
}

const Type *type_builtin(size_t index) {
    return index / WIDTH_COUNT < SCALAR_COUNT ? &builtins[index / WIDTH_COUNT][index % WIDTH_COUNT]
                                              : NULL;
}

Status type_check_count(const Type *type, size_t count) {
    if (count > PTRDIFF_MAX / 2 / type->size)
        return failure_code(CL_INVALID_BUFFER_SIZE, NULL,
                            "%zu elements of %s are more than any memory holds", count, type->name);
    return NULL;
}
