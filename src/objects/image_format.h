/* Image formats: their names, and what a pixel is in Lua. */
#ifndef CLBUILD_IMAGE_FORMAT_H
#define CLBUILD_IMAGE_FORMAT_H

#include "base/types.h"
#include "objects/context.h"

extern const Choice image_orders[], image_types[];

/* A pixel is its channels as they are stored. NULL for a pairing that OpenCL does not define. */
const Type *format_pixel_type(cl_image_format format);

/* Raises, listing the formats that there are, unless the context has this one. */
void format_check_supported(lua_State *L, int context, cl_image_format format,
                            cl_mem_object_type kind, cl_mem_flags access);

int context_get_image_formats(lua_State *L);

#endif
