#include "bind/child.h"

#include "marshal/options.h"
#include "marshal/scratch.h"
#include "os/child.h"

#include <sys/wait.h>

/* The list keeps the strings alive. */
static char **read_texts(lua_State *L, int index) {
    size_t count = check_list(L, index, "words");
    char **texts = scratch_push(L, (count + 1) * sizeof *texts);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, index, (lua_Integer)i + 1);
        texts[i] = (char *)check_text(L, -1, "word");
        lua_pop(L, 1);
    }
    texts[count] = NULL;
    return texts;
}

static void stop(void *child) {
    if (*(pid_t *)child > 0)
        child_stop(*(pid_t *)child);
}

/* spawn(arguments, environment, output): a child that is killed when it is closed, or nil and why.
 */
static int spawn(lua_State *L) {
    const char *output = check_text(L, 3, "output");
    char **arguments = read_texts(L, 1), **environment = read_texts(L, 2);
    pid_t *child = closer_new(L, sizeof *child, stop);
    int error = child_start(arguments, environment, output, child);
    if (!error)
        return 1;
    *child = 0;
    lua_pushnil(L);
    lua_pushstring(L, strerror(error));
    return 2;
}

/* poll(child): nothing while it runs; then, once, its exit status, or nil and its signal's name. */
static int poll_child(lua_State *L) {
    pid_t *child = closer_room(L, 1, stop);
    bool has_ended = true;
    int status = 0;
    if (child && *child > 0)
        child_poll(*child, &has_ended, &status);
    if (!has_ended)
        return 0;
    if (child)
        *child = 0;
    if (WIFSIGNALED(status)) {
        lua_pushnil(L);
        lua_pushfstring(L, "signal %d (%s)", WTERMSIG(status), strsignal(WTERMSIG(status)));
        return 2;
    }
    lua_pushinteger(L, WEXITSTATUS(status));
    return 1;
}

static int bind_to_parent(lua_State *L) {
    lua_pushboolean(L, child_bind_to_parent((pid_t)luaL_checkinteger(L, 1)) == 0);
    return 1;
}

const luaL_Reg child_functions[] = {
    {"spawn", spawn}, {"poll", poll_child}, {"bind_to_parent", bind_to_parent}, {0}};
