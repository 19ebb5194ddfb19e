#include "runtime/image_format.h"

const Choice image_orders[] = {
    {"r", CL_R},
    {"a", CL_A},
    {"rg", CL_RG},
    {"ra", CL_RA},
    {"rgb", CL_RGB},
    {"rgba", CL_RGBA},
    {"bgra", CL_BGRA},
    {"argb", CL_ARGB},
    {"abgr", CL_ABGR},
    {"intensity", CL_INTENSITY},
    {"luminance", CL_LUMINANCE},
    {"depth", CL_DEPTH},
    {"srgba", CL_sRGBA},
    {"sbgra", CL_sBGRA},
    {0},
};

const Choice image_types[] = {
    {"snorm_int8", CL_SNORM_INT8},
    {"snorm_int16", CL_SNORM_INT16},
    {"unorm_int8", CL_UNORM_INT8},
    {"unorm_int16", CL_UNORM_INT16},
    {"unorm_short_565", CL_UNORM_SHORT_565},
    {"unorm_short_555", CL_UNORM_SHORT_555},
    {"unorm_int_101010", CL_UNORM_INT_101010},
    {"signed_int8", CL_SIGNED_INT8},
    {"signed_int16", CL_SIGNED_INT16},
    {"signed_int32", CL_SIGNED_INT32},
    {"unsigned_int8", CL_UNSIGNED_INT8},
    {"unsigned_int16", CL_UNSIGNED_INT16},
    {"unsigned_int32", CL_UNSIGNED_INT32},
    {"half_float", CL_HALF_FLOAT},
    {"float", CL_FLOAT},
    {"half", CL_HALF_FLOAT},
    {0},
};

/* 0 for "rgb", whose channels are packed into one number. */
static unsigned channel_count(cl_channel_order order) {
    switch (order) {
    case CL_RGB: return 0;
    case CL_R:
    case CL_A:
    case CL_INTENSITY:
    case CL_LUMINANCE:
    case CL_DEPTH: return 1;
    case CL_RG:
    case CL_RA: return 2;
    default: return 4;
    }
}

const Type *format_pixel_type(cl_image_format format) {
    unsigned channels = channel_count(format.image_channel_order);
    switch (format.image_channel_data_type) {
    case CL_UNORM_SHORT_565:
    case CL_UNORM_SHORT_555: return type_vector(SCALAR_USHORT, channels == 0);
    case CL_UNORM_INT_101010: return type_vector(SCALAR_UINT, channels == 0);
    case CL_SNORM_INT8:
    case CL_SIGNED_INT8: return type_vector(SCALAR_CHAR, channels);
    case CL_UNORM_INT8:
    case CL_UNSIGNED_INT8: return type_vector(SCALAR_UCHAR, channels);
    case CL_SNORM_INT16:
    case CL_SIGNED_INT16: return type_vector(SCALAR_SHORT, channels);
    case CL_UNORM_INT16:
    case CL_UNSIGNED_INT16: return type_vector(SCALAR_USHORT, channels);
    case CL_SIGNED_INT32: return type_vector(SCALAR_INT, channels);
    case CL_UNSIGNED_INT32: return type_vector(SCALAR_UINT, channels);
    case CL_HALF_FLOAT: return type_vector(SCALAR_HALF, channels);
    case CL_FLOAT: return type_vector(SCALAR_FLOAT, channels);
    default: return NULL;
    }
}

const char *format_function_suffix(cl_image_format format) {
    switch (format.image_channel_data_type) {
    case CL_SIGNED_INT8:
    case CL_SIGNED_INT16:
    case CL_SIGNED_INT32: return "i";
    case CL_UNSIGNED_INT8:
    case CL_UNSIGNED_INT16:
    case CL_UNSIGNED_INT32: return "ui";
    default: return "f";
    }
}

Status formats_list(const Context *context, cl_mem_object_type kind, cl_mem_flags access,
                    Formats *formats) {
    cl_uint found = 0;
    formats->count = 0;
    TRY(status_of(clGetSupportedImageFormats(context->handle, access, kind,
                                             COUNT_OF(formats->items), formats->items, &found),
                  "clGetSupportedImageFormats"));
    for (cl_uint i = 0; i < found && i < COUNT_OF(formats->items); i++)
        if (choice_name(image_orders, formats->items[i].image_channel_order) &&
            format_pixel_type(formats->items[i]))
            formats->items[formats->count++] = formats->items[i];
    return NULL;
}

/* Adds a line for each order, with its types, to the failure's text. */
static Status with_formats_listed(Status status, const Formats *formats) {
    for (const Choice *order = image_orders; order->name; order++) {
        Phrase lead = phrase("\n  %s: ", order->name);
        for (cl_uint i = 0; i < formats->count; i++) {
            if (formats->items[i].image_channel_order != order->value)
                continue;
            size_t used = strlen(status->text);
            snprintf(status->text + used, sizeof status->text - used, "%s%s", lead.text,
                     choice_name(image_types, formats->items[i].image_channel_data_type));
            lead = phrase(", ");
        }
    }
    return status;
}

Status format_check_supported(const Context *context, cl_image_format format,
                              cl_mem_object_type kind, cl_mem_flags access) {
    Formats formats;
    TRY(formats_list(context, kind, access, &formats));
    for (cl_uint i = 0; i < formats.count; i++)
        if (memcmp(&formats.items[i], &format, sizeof format) == 0)
            return NULL;
    Status status = failure_code(
        CL_IMAGE_FORMAT_NOT_SUPPORTED, "clCreateImage",
        "no such image has order \"%s\" and type \"%s\" here; the supported formats are:%s",
        choice_name(image_orders, format.image_channel_order),
        choice_name(image_types, format.image_channel_data_type), formats.count ? "" : " none");
    return with_formats_listed(status, &formats);
}
