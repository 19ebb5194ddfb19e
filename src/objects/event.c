#include "objects/event.h"

Event *event_push(lua_State *L, int parent) {
    return member_new(L, parent, &event_class, sizeof(Event), 0);
}

static Event *live_event(lua_State *L) {
    return object_live(L, 1, &event_class, NULL);
}

static bool is_pending_user_event(const Event *event) {
    return event->is_user && event->task->gates;
}

static cl_int finish_user_event(Event *event, bool failed) {
    Task *task = event->task;
    cl_int code = clSetUserEventStatus(task->event, failed ? USER_EVENT_FAILED : CL_COMPLETE);
    if (code != CL_SUCCESS)
        return code;
    exit_duty_remove(&event->duty);
    Gates gate = task->gates;
    task->gates = 0;
    task->abandoned = failed;
    gate_open(event->member.context, gate, failed);
    return CL_SUCCESS;
}

static void event_release(Object *object) {
    Event *event = (Event *)object;
    /* Nobody is left to complete it. If it cannot even be failed, its context must not be drained.
     */
    if (is_pending_user_event(event) && finish_user_event(event, true) != CL_SUCCESS) {
        exit_duty_remove(&event->duty);
        return;
    }
    task_drop(event->task);
    context_drop(event->member.context);
}

static int new_user_event(lua_State *L) {
    object_check(L, 1, &context_class, NULL);
    Event *event = event_push(L, 1);
    Context *context = context_of(L, 1, &context_class);
    Task *task = task_prepare(L, context);
    cl_int code;
    task->event = clCreateUserEvent(context->handle, &code);
    if (code != CL_SUCCESS) {
        task_drop(task);
        fail_code(L, code, "clCreateUserEvent", "cannot make a user event");
    }
    task->label = (Label){"user event"};
    task->gates = gate_take(context);
    event->task = task;
    event->is_user = true;
    exit_duty_add(&event->duty, NULL, task->event);
    member_adopt(&event->member, context);
    return 1;
}

static int settle(lua_State *L, bool failed) {
    Event *event = live_event(L);
    if (!event->is_user)
        fail(L, "argument", "only an event from ctx:user_event() can be completed or failed");
    if (!is_pending_user_event(event))
        fail(L, "state", "the user event is finished already");
    check_call(L, finish_user_event(event, failed), "clSetUserEventStatus");
    return 0;
}

static int event_complete(lua_State *L) {
    return settle(L, false);
}

static int event_fail(lua_State *L) {
    return settle(L, true);
}

static void wait_for(lua_State *L, const Event *event) {
    Context *context = event->member.context;
    Task *task = event->task;
    check_no_gates(L, task->gates);
    cl_int code = clWaitForEvents(1, &task->event);
    cl_int status = task_status(task);
    if (status < 0)
        fail_task(L, context, task, status);
    tasks_report(L, context);
    check_call(L, code, "clWaitForEvents");
}

static int event_wait(lua_State *L) {
    wait_for(L, live_event(L));
    lua_settop(L, 1);
    return 1;
}

static int wait_all(lua_State *L) {
    if (object_test(L, 1, &event_class)) {
        for (int i = 1; i <= lua_gettop(L); i++)
            wait_for(L, object_live(L, i, &event_class, "events"));
        return 0;
    }
    size_t count = check_list(L, 1, "events");
    for (size_t i = 1; i <= count; i++) {
        lua_rawgeti(L, 1, (lua_Integer)i);
        wait_for(L, object_live(L, -1, &event_class, "events"));
        lua_pop(L, 1);
    }
    return 0;
}

/* Work that was never flushed may never start, however often it is asked about. */
static cl_int poll(const Event *event) {
    cl_int status = task_status(event->task);
    if (status == CL_QUEUED)
        for (Queue *queue = event->member.context->queues; queue; queue = queue->next)
            queue_flush(queue);
    return status;
}

static int await_step(lua_State *L, int status, lua_KContext unused) {
    (void)status, (void)unused;
    lua_settop(L, 1);
    if (!lua_isyieldable(L) || poll(live_event(L)) <= CL_COMPLETE)
        return event_wait(L);
    lua_pushvalue(L, 1);
    return lua_yieldk(L, 1, 0, await_step);
}

static int event_await(lua_State *L) {
    return await_step(L, LUA_OK, 0);
}

static int get_status(lua_State *L) {
    static const char *const names[] = {[CL_COMPLETE] = "complete",
                                        [CL_RUNNING] = "running",
                                        [CL_SUBMITTED] = "submitted",
                                        [CL_QUEUED] = "queued"};
    cl_int status = poll(live_event(L));
    lua_pushstring(L, status < 0 || status > CL_QUEUED ? "failed" : names[status]);
    return 1;
}

static int get_name(lua_State *L) {
    lua_pushstring(L, live_event(L)->task->label.text);
    return 1;
}

static int get_duration(lua_State *L) {
    const Event *event = live_event(L);
    if (!event->profiled)
        fail_code(L, CL_PROFILING_INFO_NOT_AVAILABLE, "clGetEventProfilingInfo",
                  "only events from ctx:new_queue{ profiling = true } have a duration; or use "
                  "kernel:time");
    wait_for(L, event);
    cl_ulong start = 0, end = 0;
    check_call(L, task_times(event->task, &start, &end), "clGetEventProfilingInfo");
    lua_pushnumber(L, 1e-9 * (double)(end - start));
    return 1;
}

const Class event_class = {
    .name = "event",
    .methods = (const luaL_Reg[]){{"wait", event_wait},
                                  {"await", event_await},
                                  {"complete", event_complete},
                                  {"fail", event_fail},
                                  {0}},
    .fields = (const luaL_Reg[]){{"context", object_get_owner},
                                 {"name", get_name},
                                 {"status", get_status},
                                 {"duration", get_duration},
                                 {0}},
    .release = event_release,
};

const luaL_Reg event_functions[] = {{"wait", wait_all}, {"new_user_event", new_user_event}, {0}};
