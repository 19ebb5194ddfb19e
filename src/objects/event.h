#ifndef CLBUILD_EVENT_H
#define CLBUILD_EVENT_H

#include "objects/task.h"

typedef struct Event {
    Member member;
    Task *task;
    bool profiled;
    bool is_user;
    ExitDuty duty; /* of a user event, until it is finished */
} Event;

extern const Class event_class;
extern const luaL_Reg event_functions[];

/* Pushes an event for a command to bring to life, in the context of the member at `parent`. */
Event *event_push(lua_State *L, int parent);

#endif
