/* The kernel arguments that Lua has no value for: cl.value, cl.localmem and cl.null. */
#ifndef CLBUILD_BIND_VALUE_H
#define CLBUILD_BIND_VALUE_H

#include "bind/struct.h"

typedef struct Value {
    Object object;
    const Type *type; /* kept alive by the first user value */
    size_t count;     /* of local memory's elements */
    char bytes[];     /* of a value */
} Value;

extern const Class value_class, localmem_class, null_class;
extern const luaL_Reg value_functions[];

#endif
