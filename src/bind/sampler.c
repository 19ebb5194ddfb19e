#include "bind/sampler.h"

#include "marshal/options.h"
#include "runtime/context.h"

static const Choice addressings[] = {
    {"none", CL_ADDRESS_NONE},
    {"clamp_to_edge", CL_ADDRESS_CLAMP_TO_EDGE},
    {"clamp", CL_ADDRESS_CLAMP},
    {"repeat", CL_ADDRESS_REPEAT},
    {"mirrored_repeat", CL_ADDRESS_MIRRORED_REPEAT},
    {0},
};

static const Choice filters[] = {{"nearest", CL_FILTER_NEAREST}, {"linear", CL_FILTER_LINEAR}, {0}};

int sampler_new(lua_State *L) {
    lua_settop(L, 2);
    options_check(L, 2, (const char *const[]){"normalized", "addressing", "filter", NULL});
    Sampler *self = member_new(L, 1, &sampler_class, sizeof *self, 0);
    self->normalized = option_flag(L, 2, "normalized", false);
    self->addressing =
        (cl_uint)option_choice(L, 2, "addressing", addressings, CL_ADDRESS_CLAMP_TO_EDGE);
    self->filter = (cl_uint)option_choice(L, 2, "filter", filters, CL_FILTER_NEAREST);
    bool repeats =
        self->addressing == CL_ADDRESS_REPEAT || self->addressing == CL_ADDRESS_MIRRORED_REPEAT;
    if (repeats && !self->normalized)
        fail(L, "argument", "addressing = \"%s\" needs normalized = true",
             choice_name(addressings, self->addressing));

    Context *context = member_context(L, 1);
    check(L, context_sampler(context, self->normalized, self->addressing, self->filter,
                             &self->handle));
    member_adopt(&self->member, context);
    return 1;
}

static const Sampler *live_sampler(lua_State *L) {
    return object_live(L, 1, &sampler_class, NULL);
}

static int get_normalized(lua_State *L) {
    lua_pushboolean(L, live_sampler(L)->normalized);
    return 1;
}

static int get_addressing(lua_State *L) {
    lua_pushstring(L, choice_name(addressings, live_sampler(L)->addressing));
    return 1;
}

static int get_filter(lua_State *L) {
    lua_pushstring(L, choice_name(filters, live_sampler(L)->filter));
    return 1;
}

const Class sampler_class = {
    .name = "sampler",
    .fields = (const luaL_Reg[]){{"context", object_get_owner},
                                 {"normalized", get_normalized},
                                 {"addressing", get_addressing},
                                 {"filter", get_filter},
                                 {0}},
    .release = member_release,
};
