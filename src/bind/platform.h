/* The class platform. */
#ifndef CLBUILD_BIND_PLATFORM_H
#define CLBUILD_BIND_PLATFORM_H

#include "marshal/info.h"

extern const Class platform_class;
extern const InfoSource platform_info;
extern const luaL_Reg platform_functions[];

#endif
