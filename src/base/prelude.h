/* The headers every source file needs, with the versions and features they must be read under. */
#ifndef CLBUILD_PRELUDE_H
#define CLBUILD_PRELUDE_H

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <lauxlib.h>
#include <lua.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if LUA_VERSION_NUM < 504
#error "clbuild needs Lua 5.4 or later. With LuaRocks, pass --lua-version 5.4."
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#ifdef __GNUC__
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define EXPORTED __attribute__((visibility("default")))
#else
#define PRINTF_LIKE(format_at)
#define EXPORTED
#endif

#endif
