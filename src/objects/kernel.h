#ifndef CLBUILD_KERNEL_H
#define CLBUILD_KERNEL_H

#include "objects/memory.h"

typedef enum ParameterKind {
    PARAMETER_UNKNOWN, /* the driver has no argument info */
    PARAMETER_VALUE,
    PARAMETER_POINTER,
    PARAMETER_LOCAL,
    PARAMETER_IMAGE,
    PARAMETER_SAMPLER
} ParameterKind;

/* A parameter, and the argument that the driver has for it now. */
typedef struct Parameter {
    ParameterKind kind;
    const Type *type; /* of the value or the elements; NULL until a typedef is resolved */
    bool any_type;    /* void, or a pointer that cannot be resolved */
    bool read_only, write_only, in_constant_space;
    const char *name, *declaration, *type_name; /* owned by the kernel's description */

    bool is_set;
    bool holds_bits;
    uint64_t bits;  /* of a scalar, so that an unchanged one is not set again */
    Object *held;   /* any object given, kept alive by a user value */
    Memory *memory; /* of a held buffer or image */
    size_t local_bytes;
} Parameter;

/* A kernel on one of its context's devices. */
typedef struct Fit {
    bool is_built;
    size_t max_group, required_group[3];
    size_t most_items; /* in a group that is let through: max_group, unless that is understated */
    cl_ulong local_bytes; /* that the kernel declares itself */
} Fit;

typedef struct Kernel {
    Member member;
    cl_kernel handle;
    const char *name;
    Label label;
    Fit *fits;
    bool is_splittable;  /* it cannot tell one launch from two halves */
    bool bindings_stale; /* a call's own arguments have replaced the bound ones */
    bool is_torn;        /* and it failed half way through them */
    bool uses_shared_memory;
    unsigned shared_memory_version;
    unsigned failures_seen;
    size_t launches; /* since the context last saw a failure */
    cl_uint parameter_count;
    Parameter parameters[];
} Kernel;

/* User values. Each parameter then has two: its argument and its struct type. */
enum { KERNEL_DESCRIPTION = 2, KERNEL_BINDINGS, KERNEL_FIRST_ANCHOR };

extern const Class kernel_class;
extern const luaL_Reg kernel_functions[];

/* Pushes a string from the description of the kernel at index 1. */
const char *kernel_push_text(lua_State *L, const char *key);

#endif
