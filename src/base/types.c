#include "base/types.h"

#include "base/options.h"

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

enum { MAX_STRUCT_DEPTH = 32, MAX_STRUCT_BYTES = 1 << 28 };

typedef struct Struct {
    Object object;
    Type type;
    Field fields[];
} Struct;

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

/* Pushes a table from each built-in type's name to its size. */
static int push_builtins(lua_State *L) {
    lua_newtable(L);
    for (int scalar = 0; scalar < SCALAR_COUNT; scalar++) {
        for (int width = 0; width < WIDTH_COUNT; width++) {
            lua_pushinteger(L, (lua_Integer)builtins[scalar][width].size);
            lua_setfield(L, -2, builtins[scalar][width].name);
        }
    }
    return 1;
}

const Type *type_check(lua_State *L, int index) {
    index = lua_absindex(L, index);
    const Struct *record = object_test(L, index, &struct_class);
    if (record)
        return &record->type;
    if (lua_type(L, index) != LUA_TSTRING)
        fail(L, "argument", "type: expected a name such as \"float\", or a cl.struct, got %s",
             describe(L, index).text);
    const Type *type = type_named(check_text(L, index, "type"));
    if (type)
        return type;
    push_builtins(L);
    fail_unknown(L, index, "type");
}

void type_push(lua_State *L, const Type *type) {
    /* The name also serves a finalizer that comes after the struct's weak entry has gone. */
    if (type->lanes > 0 || !object_recall(L, &struct_class, type))
        lua_pushstring(L, type->name);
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

size_t type_bytes(lua_State *L, const Type *type, size_t count) {
    if (count > PTRDIFF_MAX / 2 / type->size)
        fail_code(L, CL_INVALID_BUFFER_SIZE, NULL,
                  "%zu elements of %s are more than any memory holds", count, type->name);
    return count * type->size;
}

static size_t round_up(size_t size, size_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

/* Reads { name, type, length, offset } from the top of the stack. Without an offset, the field
 * goes where a C compiler would put it. */
static void add_field(lua_State *L, Struct *self) {
    Type *type = &self->type;
    Field *field = &self->fields[type->field_count++];
    int entry = lua_gettop(L);
    option_push(L, entry, "name");
    field->name = lua_tostring(L, -1);
    option_push(L, entry, "type");
    field->type = type_check(L, -1);
    field->length = option_size(L, entry, "length", 1, 0);
    field->offset =
        option_size(L, entry, "offset", 0, round_up(type->size, field->type->alignment));
    lua_settop(L, entry);

    type->size = field->offset + type_bytes(L, field->type, field->length ? field->length : 1);
    if (type->alignment < field->type->alignment)
        type->alignment = field->type->alignment;
    if (type->depth <= field->type->depth)
        type->depth = field->type->depth + 1;
    if (type->depth > MAX_STRUCT_DEPTH)
        fail(L, "limit", "struct %s nests more than %d structs deep", type->name, MAX_STRUCT_DEPTH);
    if (type->size > MAX_STRUCT_BYTES)
        fail(L, "limit", "struct %s is larger than %d bytes", type->name, MAX_STRUCT_BYTES);
}

/* new_struct(name, fields [, size]). It keeps `fields`, which clbuild.struct has checked. */
static int new_struct(lua_State *L) {
    size_t count = lua_rawlen(L, 2), stated_size = (size_t)lua_tointeger(L, 3);
    Struct *self = object_new(L, &struct_class, sizeof *self + count * sizeof(Field), 2);
    self->type = (Type){.name = lua_tostring(L, 1), .alignment = 1, .fields = self->fields};
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, 2, (lua_Integer)i + 1);
        add_field(L, self);
        lua_pop(L, 1);
    }
    Type *type = &self->type;
    type->size = stated_size >= type->size ? stated_size : round_up(type->size, type->alignment);
    for (int argument = 1; argument <= 2; argument++) {
        lua_pushvalue(L, argument);
        lua_setiuservalue(L, -2, argument);
    }
    self->object.alive = true;
    object_remember(L, &struct_class, type);
    return 1;
}

static int get_size(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)type_check(L, 1)->size);
    return 1;
}

static int get_alignment(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)type_check(L, 1)->alignment);
    return 1;
}

static int get_fields(lua_State *L) {
    const Type *type = type_check(L, 1);
    lua_newtable(L);
    for (size_t i = 0; i < type->field_count; i++) {
        const Field *field = &type->fields[i];
        lua_createtable(L, 0, 4);
        lua_pushstring(L, field->name);
        lua_setfield(L, -2, "name");
        type_push(L, field->type);
        lua_setfield(L, -2, "type");
        lua_pushinteger(L, (lua_Integer)field->offset);
        lua_setfield(L, -2, "offset");
        if (field->length) {
            lua_pushinteger(L, (lua_Integer)field->length);
            lua_setfield(L, -2, "length");
        }
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

/* type_name(text): the short name of a built-in type, or nil. */
static int type_name(lua_State *L) {
    const Type *type = type_named(check_text(L, 1, "type"));
    lua_pushstring(L, type ? type->name : NULL);
    return 1;
}

const Class struct_class = {
    .name = "struct",
    .fields = (const luaL_Reg[]){{"name", object_get_owner},
                                 {"size", get_size},
                                 {"alignment", get_alignment},
                                 {"fields", get_fields},
                                 {0}},
};

const luaL_Reg type_functions[] = {{"new_struct", new_struct},
                                   {"sizeof", get_size},
                                   {"type_name", type_name},
                                   {"builtin_types", push_builtins},
                                   {0}};
