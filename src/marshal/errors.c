#include "marshal/errors.h"

#include "marshal/hooks.h"

static _Noreturn void raise_from_hook(lua_State *L) {
    lua_call(L, 3, 1);
    lua_error(L);
    abort();
}

_Noreturn void raise_failure(lua_State *L, Status status) {
    /* A copy, since an allocation can run a finalizer that fails in its turn. */
    Failure failed = *status;
    hook_push(L, HOOK_MAKE_ERROR);
    lua_pushstring(L, failed.kind);
    lua_pushstring(L, failed.text);
    lua_newtable(L);
    if (failed.code != CL_SUCCESS)
        set_integer(L, "code", failed.code);
    set_text(L, "call", failed.call);
    raise_from_hook(L);
}

_Noreturn void fail_unknown(lua_State *L, int name, const char *what) {
    int known = lua_gettop(L);
    name = lua_absindex(L, name);
    hook_push(L, HOOK_UNKNOWN_NAME);
    lua_pushstring(L, what);
    lua_pushvalue(L, name);
    lua_pushvalue(L, known);
    raise_from_hook(L);
}
