/* Device timings for ctx:trace. Profiling slows every launch, so no queue has it unasked; while a
 * trace runs, a profiling twin stands in for each. */
#ifndef CLBUILD_TRACE_H
#define CLBUILD_TRACE_H

#include "objects/task.h"

extern const luaL_Reg trace_functions[];

void trace_follow(lua_State *L, Context *context, Queue *queue);
void trace_unfollow(Queue *queue);
void trace_record(Trace *trace, const Task *task);
void trace_free(Context *context);

#endif
