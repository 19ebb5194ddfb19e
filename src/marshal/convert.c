#include "marshal/convert.h"

#include "base/half.h"
#include "marshal/scratch.h"

#include <limits.h>

/* Values are read from a list this many at a time, so that one pop serves them all. */
enum { BATCH = 32 };

/* The stack that one level of a nested value needs. */
enum { LEVEL_SLOTS = 8 };

static const struct {
    lua_Integer least, most;
} integer_ranges[] = {
    [SCALAR_CHAR] = {INT8_MIN, INT8_MAX},    [SCALAR_UCHAR] = {0, UINT8_MAX},
    [SCALAR_SHORT] = {INT16_MIN, INT16_MAX}, [SCALAR_USHORT] = {0, UINT16_MAX},
    [SCALAR_INT] = {INT32_MIN, INT32_MAX},   [SCALAR_UINT] = {0, UINT32_MAX},
    [SCALAR_LONG] = {INT64_MIN, INT64_MAX},  [SCALAR_ULONG] = {INT64_MIN, INT64_MAX},
};

/* Through memcpy: a view or a packed struct may leave a value unaligned. */
#define STORE(type, value) memcpy(out, &(type){(type)(value)}, sizeof(type))
#define LOAD(type) (*(type *)memcpy(&(type){0}, data, sizeof(type)))

static inline bool encode_integer(lua_State *L, int index, Scalar scalar, void *out) {
    int whole;
    lua_Integer integer = lua_tointegerx(L, index, &whole);
    if (!whole) {
        double number = lua_tonumber(L, index);
        bool fits = scalar == SCALAR_ULONG && number >= 0x1p63 && number < 0x1p64;
        if (fits)
            STORE(uint64_t, number);
        return fits;
    }
    if (integer < integer_ranges[scalar].least || integer > integer_ranges[scalar].most)
        return false;
    switch (scalar) {
    case SCALAR_CHAR:
    case SCALAR_UCHAR: STORE(uint8_t, integer); break;
    case SCALAR_SHORT:
    case SCALAR_USHORT: STORE(uint16_t, integer); break;
    case SCALAR_INT:
    case SCALAR_UINT: STORE(uint32_t, integer); break;
    default: STORE(uint64_t, integer);
    }
    /* A negative integer is a ulong's top half; a negative float is only negative. */
    return integer >= 0 || scalar != SCALAR_ULONG || lua_isinteger(L, index);
}

/* The value at `index` is a number. One too large for the type is refused, not made infinite. */
static inline bool encode_number(lua_State *L, int index, Scalar scalar, void *out) {
    if (scalar < SCALAR_HALF)
        return encode_integer(L, index, scalar, out);
    double number = lua_tonumber(L, index);
    if (scalar == SCALAR_FLOAT) {
        if (fabs(number) < 0x1p53) {
            STORE(float, number);
            return true;
        }
        /* An integer this large was rounded once already on its way to `number`. */
        float rounded = lua_isinteger(L, index) ? (float)lua_tointeger(L, index) : (float)number;
        STORE(float, rounded);
        return !isinf(rounded) || isinf(number);
    }
    if (scalar == SCALAR_DOUBLE) {
        STORE(double, number);
        return true;
    }
    uint16_t bits = half_from_double(number);
    STORE(uint16_t, bits);
    return (bits & ~HALF_SIGN) != HALF_INFINITY || isinf(number);
}

bool encode_scalar(lua_State *L, int index, Scalar scalar, void *out) {
    return lua_type(L, index) == LUA_TNUMBER && encode_number(L, index, scalar, out);
}

static bool expected(lua_State *L, int index, Phrase wanted, Mismatch *mismatch) {
    mismatch->path.text[0] = '\0';
    snprintf(mismatch->reason, sizeof mismatch->reason, "expected %s, got %s", wanted.text,
             describe(L, index).text);
    return false;
}

static Phrase describe_scalar(const Type *type) {
    const char *name = type->name;
    if (type->scalar >= SCALAR_HALF)
        return phrase("a %s (a number%s)", name,
                      type->scalar == SCALAR_HALF    ? " within +-65504"
                      : type->scalar == SCALAR_FLOAT ? " within +-3.4e38"
                                                     : "");
    if (type->scalar >= SCALAR_LONG)
        return phrase("a %s (a whole number of 64 bits)", name);
    return phrase("%s %s (a whole number from %lld to %lld)", article(name), name,
                  (long long)integer_ranges[type->scalar].least,
                  (long long)integer_ranges[type->scalar].most);
}

/* How many of the list's first items went into `out` before one did not fit. */
static inline size_t encode_numbers(lua_State *L, int list, Scalar scalar, size_t size,
                                    size_t count, char *out) {
    int top = lua_gettop(L);
    size_t done = 0;
    for (bool fits = true; fits && done < count; lua_settop(L, top)) {
        size_t end = count - done < BATCH ? count : done + BATCH;
        while (done < end && (fits = lua_rawgeti(L, list, (lua_Integer)done + 1) == LUA_TNUMBER &&
                                     encode_number(L, -1, scalar, out + done * size)))
            done++;
    }
    return done;
}

static bool encode_items(lua_State *L, int list, const Type *type, size_t count, char *out,
                         Mismatch *mismatch) {
    luaL_checkstack(L, BATCH + LEVEL_SLOTS, "converting a list");
    size_t done = 0;
    /* Spelt out for float, so that the commonest loop is compiled without a switch. */
    if (type->lanes == 1 && type->scalar == SCALAR_FLOAT)
        done = encode_numbers(L, list, SCALAR_FLOAT, sizeof(float), count, out);
    else if (type->lanes == 1)
        done = encode_numbers(L, list, type->scalar, type->size, count, out);

    for (; done < count; done++) {
        lua_rawgeti(L, list, (lua_Integer)done + 1);
        bool fits = encode(L, -1, type, out + done * type->size, mismatch);
        lua_pop(L, 1);
        if (!fits) {
            mismatch->path = phrase("[%zu]%s", done + 1, mismatch->path.text);
            return false;
        }
    }
    return true;
}

static bool is_list_of(lua_State *L, int index, size_t count) {
    return lua_istable(L, index) && lua_rawlen(L, index) == count;
}

/* Finds a key of the table that is no field, and leaves it on the stack. */
static bool find_stray_key(lua_State *L, int table, const Type *type) {
    for (lua_pushnil(L); lua_next(L, table);) {
        lua_pop(L, 1);
        const char *key = lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "";
        size_t i = 0;
        while (i < type->field_count && strcmp(type->fields[i].name, key) != 0)
            i++;
        if (i == type->field_count)
            return true;
    }
    return false;
}

static bool encode_field(lua_State *L, int index, const Field *field, char *out,
                         Mismatch *mismatch) {
    if (!field->length)
        return encode(L, index, field->type, out, mismatch);
    if (!is_list_of(L, index, field->length))
        return expected(L, index, phrase("a list of %zu", field->length), mismatch);
    return encode_items(L, index, field->type, field->length, out, mismatch);
}

static bool encode_struct(lua_State *L, int table, const Type *type, char *out,
                          Mismatch *mismatch) {
    luaL_checkstack(L, LEVEL_SLOTS, "converting a struct");
    if (!lua_istable(L, table))
        return expected(L, table, phrase("a table with the fields of %s", type->name), mismatch);
    if (find_stray_key(L, table, type)) {
        expected(L, -1, phrase("only the fields of %s as keys", type->name), mismatch);
        lua_pop(L, 1);
        return false;
    }
    for (const Field *field = type->fields; field < type->fields + type->field_count; field++) {
        lua_pushstring(L, field->name);
        lua_rawget(L, table);
        bool fits = encode_field(L, lua_gettop(L), field, out + field->offset, mismatch);
        lua_pop(L, 1);
        if (!fits) {
            mismatch->path = phrase(".%s%s", field->name, mismatch->path.text);
            return false;
        }
    }
    return true;
}

bool encode(lua_State *L, int index, const Type *type, void *out, Mismatch *mismatch) {
    if (type->lanes == 1)
        return encode_scalar(L, index, type->scalar, out) ||
               expected(L, index, describe_scalar(type), mismatch);
    index = lua_absindex(L, index);
    memset(out, 0, type->size);
    if (type->lanes == 0)
        return encode_struct(L, index, type, out, mismatch);
    if (!is_list_of(L, index, type->lanes))
        return expected(
            L, index,
            phrase("%s %s (a list of %u numbers)", article(type->name), type->name, type->lanes),
            mismatch);
    return encode_items(L, index, type_vector(type->scalar, 1), type->lanes, out, mismatch);
}

_Noreturn void fail_mismatch(lua_State *L, const char *what, const Mismatch *mismatch) {
    fail(L, "argument", "%s%s: %s", what, mismatch->path.text, mismatch->reason);
}

void *push_encoded(lua_State *L, int index, const Type *type, bool spread) {
    char *out = scratch_push(L, type->size);
    const Type *part = spread && type->lanes > 1 && lua_type(L, index) == LUA_TNUMBER
                           ? type_vector(type->scalar, 1)
                           : type;
    Mismatch mismatch;
    for (size_t at = 0; at < type->size; at += part->size)
        if (!encode(L, index, part, out + at, &mismatch))
            fail_mismatch(L, "value", &mismatch);
    return out;
}

void *push_encoded_list(lua_State *L, int index, const Type *type, size_t count) {
    check(L, type_check_count(type, count));
    void *out = scratch_push(L, count * type->size);
    Mismatch mismatch;
    if (!encode_items(L, index, type, count, out, &mismatch))
        fail_mismatch(L, "element ", &mismatch);
    return out;
}

static inline void push_scalar(lua_State *L, Scalar scalar, const void *data) {
    switch (scalar) {
    case SCALAR_CHAR: lua_pushinteger(L, LOAD(int8_t)); break;
    case SCALAR_UCHAR: lua_pushinteger(L, LOAD(uint8_t)); break;
    case SCALAR_SHORT: lua_pushinteger(L, LOAD(int16_t)); break;
    case SCALAR_USHORT: lua_pushinteger(L, LOAD(uint16_t)); break;
    case SCALAR_INT: lua_pushinteger(L, LOAD(int32_t)); break;
    case SCALAR_UINT: lua_pushinteger(L, LOAD(uint32_t)); break;
    case SCALAR_HALF: lua_pushnumber(L, half_to_double(LOAD(uint16_t))); break;
    case SCALAR_FLOAT: lua_pushnumber(L, LOAD(float)); break;
    case SCALAR_DOUBLE: lua_pushnumber(L, LOAD(double)); break;
    default: lua_pushinteger(L, LOAD(int64_t));
    }
}

void push_decoded(lua_State *L, const Type *type, const void *data) {
    if (type->lanes == 1) {
        push_scalar(L, type->scalar, data);
        return;
    }
    if (type->lanes > 1) {
        push_decoded_list(L, type_vector(type->scalar, 1), data, type->lanes);
        return;
    }
    luaL_checkstack(L, LEVEL_SLOTS, "converting a struct");
    lua_createtable(L, 0, (int)type->field_count);
    for (const Field *field = type->fields; field < type->fields + type->field_count; field++) {
        const char *bytes = (const char *)data + field->offset;
        if (field->length)
            push_decoded_list(L, field->type, bytes, field->length);
        else
            push_decoded(L, field->type, bytes);
        lua_setfield(L, -2, field->name);
    }
}

void check_table_size(lua_State *L, size_t count) {
    enum { LONGEST_TABLE = 1 << 30 };
    if (count > LONGEST_TABLE)
        fail(L, "limit", "%zu elements are more than the %d a table can take; read them in parts",
             count, LONGEST_TABLE);
}

void push_decoded_list(lua_State *L, const Type *type, const void *data, size_t count) {
    const char *bytes = data;
    lua_createtable(L, (int)count, 0);
    bool floats = type->lanes == 1 && type->scalar == SCALAR_FLOAT;
    for (size_t i = 0; i < count; i++, bytes += type->size) {
        if (floats)
            push_scalar(L, SCALAR_FLOAT, bytes);
        else
            push_decoded(L, type, bytes);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
}
