#include "marshal/script.h"

static const char own_code_key = 0;

int script_set_own_code(lua_State *L) {
    luaL_checkstring(L, 1);
    lua_settop(L, 1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &own_code_key);
    return 0;
}

bool script_position(lua_State *L, char *where, size_t size) {
    size_t length = 0;
    lua_rawgetp(L, LUA_REGISTRYINDEX, &own_code_key);
    const char *own_code = lua_tolstring(L, -1, &length);
    lua_pop(L, 1);
    lua_Debug frame;
    for (int level = 1; own_code && lua_getstack(L, level, &frame); level++) {
        lua_getinfo(L, "Sl", &frame);
        if (frame.currentline > 0 && strncmp(frame.source, own_code, length) != 0) {
            const char *file = frame.source[0] == '@' ? frame.source + 1 : frame.short_src;
            snprintf(where, size, "%s:%d", file, frame.currentline);
            return true;
        }
    }
    return false;
}

lua_State *script_main_thread(lua_State *L) {
    lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
    lua_State *thread = lua_tothread(L, -1);
    lua_pop(L, 1);
    return thread;
}

/* The interpreter's signal handler only sets this hook, which raises at the next step. */
bool interrupt_is_pending(void *main_thread) {
    enum { EVERY_EVENT = LUA_MASKCALL | LUA_MASKRET | LUA_MASKLINE | LUA_MASKCOUNT };
    return lua_gethookmask(main_thread) == EVERY_EVENT && lua_gethookcount(main_thread) == 1;
}

void interrupt_take(lua_State *L) {
    lua_sethook(script_main_thread(L), NULL, 0, 0);
}
