#include "marshal/state.h"

const char *const range_key_names[] = {"group", "offset", "queue", "wait", NULL};

static const char state_key = 0;

void state_open(lua_State *L) {
    if (state_get(L))
        return;
    State *state = lua_newuserdatauv(L, sizeof *state, RANGE_KEY_COUNT);
    memset(state, 0, sizeof *state);
    for (int key = 0; key < RANGE_KEY_COUNT; key++) {
        state->range_keys[key] = lua_pushstring(L, range_key_names[key]);
        lua_setiuservalue(L, -2, key + 1);
    }
    lua_rawsetp(L, LUA_REGISTRYINDEX, &state_key);
}

State *state_get(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &state_key);
    State *state = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return state;
}
