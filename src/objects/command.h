/* Every enqueue is command_open, the driver's call, command_close, with nothing that can raise in
 * between. They see to wait lists, gates, events, failure reports and traces. */
#ifndef CLBUILD_COMMAND_H
#define CLBUILD_COMMAND_H

#include "objects/event.h"

typedef struct Command {
    /* Given by the caller. */
    const char *label;
    Event *event; /* to bring to life, if Lua wants one */
    int wait;     /* the stack index of an event, a list of them or nil; or 0 */
    Memory *held; /* host memory to keep until the command ends */
    bool is_kernel;
    bool watched; /* report its failure even if nobody wants an event */

    /* Set by command_open. */
    Context *context;
    Queue *queue;
    Task *task; /* NULL if the command needs no event */
    Gates gates;
    cl_uint wait_count;
    const cl_event *wait_list;
} Command;

void command_open(lua_State *L, Command *command, Context *context, Queue *queue);

static inline cl_event *command_event(Command *command) {
    return command->task ? &command->task->event : NULL;
}

/* Returns false, having undone command_open, if `code` is an error. */
bool command_commit(Command *command, cl_int code);

/* command_commit, raising the error. */
void command_close(lua_State *L, Command *command, cl_int code, const char *call);

/* The same pair for a blocking call on the default queue. Failures so far are raised on closing. */
void command_open_blocking(lua_State *L, Command *command, Context *context);
void command_close_blocking(lua_State *L, Command *command, cl_int code, const char *call);

#endif
