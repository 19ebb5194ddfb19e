/* The headers every source file needs, with the versions and features they must be read under. */
#ifndef CLBUILD_PRELUDE_H
#define CLBUILD_PRELUDE_H

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A run of elements or bytes, counted from 0. */
typedef struct Span {
    size_t first, count;
} Span;

static inline size_t round_up(size_t size, size_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#ifdef __GNUC__
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define EXPORTED __attribute__((visibility("default")))
#define NEVER_NULL __attribute__((returns_nonnull))
#else
#define PRINTF_LIKE(format_at)
#define EXPORTED
#define NEVER_NULL
#endif

#endif
