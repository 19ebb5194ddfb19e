/* The tables that clbuild's own Lua passes to this rock's modules. */
#ifndef CLBUILD_FIELDS_H
#define CLBUILD_FIELDS_H

#include <lauxlib.h>

#include <stdbool.h>

#define EXPORTED __attribute__((visibility("default")))

static inline double number_field(lua_State *L, int table, const char *name) {
    lua_getfield(L, table, name);
    double number = luaL_checknumber(L, -1);
    lua_pop(L, 1);
    return number;
}

static inline size_t size_field(lua_State *L, int table, const char *name) {
    return (size_t)number_field(L, table, name);
}

static inline bool flag_field(lua_State *L, int table, const char *name) {
    lua_getfield(L, table, name);
    bool flag = lua_toboolean(L, -1);
    lua_pop(L, 1);
    return flag;
}

#endif
