/* The class event, and wait lists. */
#ifndef CLBUILD_BIND_EVENT_H
#define CLBUILD_BIND_EVENT_H

#include "bind/member.h"
#include "runtime/block.h"
#include "runtime/command.h"

typedef struct Event {
    Member member;
    Task *task;
} Event;

extern const Class event_class;
extern const luaL_Reg event_functions[];

/* Pushes an event that is not alive yet, in the context of the member at `parent`. */
Event *event_push(lua_State *L, int parent);

/* Makes it the event of a command that has been submitted with `needs_task`. */
void event_adopt(Event *event, const Command *command);

/* Makes the command wait for the event, list of events or nil at `index`. Allocates nothing. */
void event_read_waits(lua_State *L, int index, Command *command);

/* Reads the options of a wait at `index`. The time runs from now. */
Patience patience_read(lua_State *L, int index);

/* ctx:user_event, once the context has been checked. */
int event_new(lua_State *L);

#endif
