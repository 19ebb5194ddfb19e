/* Checking, converting and setting the arguments of the kernel at stack index 1. */
#ifndef CLBUILD_ARGUMENTS_H
#define CLBUILD_ARGUMENTS_H

#include "objects/kernel.h"

/* Sets `count` arguments from the stack, or with none, the bound ones. The first use of a typedef
 * runs Lua, so check afterwards whatever must be alive. */
void arguments_set(lua_State *L, Kernel *kernel, int first, int count);

/* The last look before a launch on `queue`; runs no Lua. Returns the local memory they take. */
size_t arguments_check(lua_State *L, Kernel *kernel, const Queue *queue);

int kernel_bind(lua_State *L);
int kernel_unbind(lua_State *L);

#endif
