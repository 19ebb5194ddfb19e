#ifndef CLBUILD_IMAGE_H
#define CLBUILD_IMAGE_H

#include "objects/memory.h"

/* An array of pixels. */
typedef struct Image {
    Array array;
    cl_image_format format;
    cl_image_desc shape;
    size_t region[3];      /* all of it, as transfers count it */
    const char *type_name; /* as a kernel declares it: "image2d_t" */
} Image;

extern const Class image_class;
extern const luaL_Reg image_context_methods[];

#endif
