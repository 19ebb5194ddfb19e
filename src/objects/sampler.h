#ifndef CLBUILD_SAMPLER_H
#define CLBUILD_SAMPLER_H

#include "objects/context.h"

typedef struct Sampler {
    Member member;
    cl_sampler handle;
    bool normalized;
    cl_addressing_mode addressing;
    cl_filter_mode filter;
} Sampler;

extern const Class sampler_class;
extern const luaL_Reg sampler_context_methods[];

#endif
