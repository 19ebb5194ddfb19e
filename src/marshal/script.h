/* What the interpreter can tell about the script that is running. Nothing here allocates. */
#ifndef CLBUILD_SCRIPT_H
#define CLBUILD_SCRIPT_H

#include "marshal/prelude.h"

/* Writes "file:line" of the innermost Lua function that is not clbuild's own, or returns false. */
bool script_position(lua_State *L, char *where, size_t size);

/* set_own_code(prefix): what the chunk names of clbuild's own modules start with. */
int script_set_own_code(lua_State *L);

lua_State *script_main_thread(lua_State *L);

/* Whether the user has pressed Ctrl-C, and the stock interpreter has yet to raise it. */
bool interrupt_is_pending(void *main_thread);

/* Takes that over, for a caller that raises it itself. */
void interrupt_take(lua_State *L);

#endif
