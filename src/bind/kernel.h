/* The class kernel. A launch is "read the arguments", then "submit". */
#ifndef CLBUILD_BIND_KERNEL_H
#define CLBUILD_BIND_KERNEL_H

#include "marshal/object.h"

extern const Class kernel_class;
extern const luaL_Reg kernel_functions[];

#endif
