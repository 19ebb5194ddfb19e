/* The class sampler. */
#ifndef CLBUILD_BIND_SAMPLER_H
#define CLBUILD_BIND_SAMPLER_H

#include "bind/member.h"

typedef struct Sampler {
    Member member;
    cl_sampler handle;
    bool normalized;
    cl_addressing_mode addressing;
    cl_filter_mode filter;
} Sampler;

extern const Class sampler_class;

/* ctx:sampler, once the context has been checked. */
int sampler_new(lua_State *L);

#endif
