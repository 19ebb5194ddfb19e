#ifndef CLBUILD_PLATFORM_H
#define CLBUILD_PLATFORM_H

#include "base/info.h"

extern const Class platform_class;
extern const InfoSource platform_info;
extern const luaL_Reg platform_functions[];

#endif
