/* Classes and lifetimes, shared by every kind of userdata.
 *
 * Anything that allocates in Lua can run a finalizer, and a finalizer can release any object. So
 * a function reads its options and makes its results first, and only then asks object_use for
 * the handles, allocating nothing until the driver has them. */
#ifndef CLBUILD_OBJECT_H
#define CLBUILD_OBJECT_H

#include "marshal/errors.h"
#include "runtime/process.h"

typedef struct Object Object;

typedef struct Class {
    const char *name;
    const luaL_Reg *methods; /* those written in C */
    const luaL_Reg *fields;  /* getters, called with the object alone */
    const luaL_Reg *metamethods;
    lua_CFunction get_element, set_element; /* for keys that are numbers */
    Phrase (*describe)(const Object *);     /* in a message; the default is "a <name>" */
    void (*release)(Object *);              /* NULL if the class owns nothing */
} Class;

/* The first member of every userdata. */
struct Object {
    const Class *class;
    bool alive;
};

/* Registers the class. In the table on top of the stack it stores, under the class's name,
 * { natives, methods, fields, metatable }. `methods` starts empty: the class's file in
 * lua/clbuild/api fills it, from `natives` and with its own. */
void class_open(lua_State *L, const Class *class);
void class_push_fields(lua_State *L, const Class *class);

/* Pushes a zeroed object that is not alive yet: create first, acquire after, and nothing leaks. */
void *object_new(lua_State *L, const Class *class, size_t size, int user_values);

/* The object at `index`, alive or not, or NULL for any other value. */
Object *object_any(lua_State *L, int index);
void *object_test(lua_State *L, int index, const Class *class);

/* Like object_test, but raises for another value. `what` names it; NULL means the method's self. */
void *object_check(lua_State *L, int index, const Class *class, const char *what);

_Noreturn void fail_unusable(lua_State *L, const Object *object, const char *what);

static inline void object_use(lua_State *L, const Object *object, const char *what) {
    if (!object->alive || process_is_forked_child)
        fail_unusable(L, object, what);
}

/* object_check, then object_use. */
void *object_live(lua_State *L, int index, const Class *class, const char *what);

void object_release(Object *object);

/* The getter of a field that is the object's first user value. */
int object_get_owner(lua_State *L);

/* The object that stands for `key`, if Lua still has one: pushes it and returns true. */
bool object_recall(lua_State *L, const Class *class, const void *key);
void object_remember(lua_State *L, const Class *class, const void *key);

/* Any Lua value as a message names it: 1.5, "text", a table, a float buffer. */
Phrase describe(lua_State *L, int index);

#endif
