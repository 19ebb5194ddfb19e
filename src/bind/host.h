/* The class host: pinned memory, or a buffer's mapping. The object is a bare Array. */
#ifndef CLBUILD_BIND_HOST_H
#define CLBUILD_BIND_HOST_H

#include "bind/array.h"

extern const Class host_class;

/* ctx:host, once the context has been checked. */
int host_new(lua_State *L);

#endif
