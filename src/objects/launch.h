#ifndef CLBUILD_LAUNCH_H
#define CLBUILD_LAUNCH_H

#include "objects/kernel.h"

int kernel_run(lua_State *L);
int kernel_enqueue(lua_State *L);

/* Raises if the kernel was not built for the device. */
const Fit *launch_fit(lua_State *L, const Kernel *kernel, const Device *device);

#endif
