/* Image formats: their names, their pixels, and which of them a context has. */
#ifndef CLBUILD_IMAGE_FORMAT_H
#define CLBUILD_IMAGE_FORMAT_H

#include "runtime/model.h"

extern const Choice image_orders[], image_types[];

/* A pixel is its channels as they are stored. NULL for a pairing that OpenCL does not define. */
const Type *format_pixel_type(cl_image_format format);

/* How the names of the functions for its pixels end: "f", "i" or "ui". */
const char *format_function_suffix(cl_image_format format);

typedef struct Formats {
    cl_image_format items[512];
    cl_uint count;
} Formats;

/* Lists those that clbuild has names for. */
Status formats_list(const Context *context, cl_mem_object_type kind, cl_mem_flags access,
                    Formats *formats);

/* Fails, listing the formats that there are, unless the context has this one. */
Status format_check_supported(const Context *context, cl_image_format format,
                              cl_mem_object_type kind, cl_mem_flags access);

#endif
