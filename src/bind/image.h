/* The class image: an array of pixels. */
#ifndef CLBUILD_BIND_IMAGE_H
#define CLBUILD_BIND_IMAGE_H

#include "bind/array.h"
#include "runtime/image.h"

typedef struct Image {
    Array array;
    ImageLayout layout;
} Image;

extern const Class image_class;
extern const luaL_Reg image_functions[];

/* ctx:image and ctx.image_formats, once the context has been checked. */
int image_new(lua_State *L);
int image_list_formats(lua_State *L);

#endif
