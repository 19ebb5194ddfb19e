#include "bind/value.h"

#include "marshal/convert.h"

/* Its type is at index 1. */
static Value *push_value(lua_State *L, const Class *class, size_t bytes) {
    Value *value = object_new(L, class, sizeof *value + bytes, 1);
    value->type = type_check(L, 1);
    value->object.alive = true;
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, -2, 1);
    return value;
}

static int new_value(lua_State *L) {
    const Type *type = type_check(L, 1);
    lua_settop(L, 2);
    Mismatch mismatch;
    if (!encode(L, 2, type, push_value(L, &value_class, type->size)->bytes, &mismatch))
        fail_mismatch(L, "value", &mismatch);
    return 1;
}

static int new_localmem(lua_State *L) {
    size_t count = check_size(L, 2, 1, "count");
    check(L, type_check_count(type_check(L, 1), count));
    push_value(L, &localmem_class, 0)->count = count;
    return 1;
}

static int new_null(lua_State *L) {
    Object *null = object_new(L, &null_class, sizeof *null, 0);
    null->alive = true;
    return 1;
}

static int get_type(lua_State *L) {
    const Value *value = lua_touserdata(L, 1);
    type_push(L, value->type);
    return 1;
}

static int get_value(lua_State *L) {
    const Value *value = lua_touserdata(L, 1);
    push_decoded(L, value->type, value->bytes);
    return 1;
}

static int get_count(lua_State *L) {
    const Value *value = lua_touserdata(L, 1);
    lua_pushinteger(L, (lua_Integer)value->count);
    return 1;
}

static Phrase describe_value(const Object *object) {
    const char *name = ((const Value *)object)->type->name;
    return phrase(object->class == &value_class ? "a cl.value of %s" : "local memory of %s", name);
}

static Phrase describe_null(const Object *object) {
    (void)object;
    return phrase("cl.null");
}

const Class value_class = {
    .name = "value",
    .fields = (const luaL_Reg[]){{"type", get_type}, {"value", get_value}, {0}},
    .describe = describe_value,
};

const Class localmem_class = {
    .name = "localmem",
    .fields = (const luaL_Reg[]){{"type", get_type}, {"count", get_count}, {0}},
    .describe = describe_value,
};

const Class null_class = {.name = "null", .describe = describe_null};

const luaL_Reg value_functions[] = {
    {"value", new_value}, {"localmem", new_localmem}, {"new_null", new_null}, {0}};
