#include "objects/image_format.h"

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

typedef struct Formats {
    cl_image_format items[512];
    cl_uint count;
} Formats;

/* Those that clbuild has names for. */
static void list_formats(lua_State *L, int context, cl_mem_object_type kind, cl_mem_flags access,
                         Formats *formats) {
    cl_uint found = 0;
    cl_context handle = context_of(L, context, &context_class)->handle;
    check_call(L,
               clGetSupportedImageFormats(handle, access, kind, COUNT_OF(formats->items),
                                          formats->items, &found),
               "clGetSupportedImageFormats");
    formats->count = 0;
    for (cl_uint i = 0; i < found && i < COUNT_OF(formats->items); i++)
        if (choice_name(image_orders, formats->items[i].image_channel_order) &&
            format_pixel_type(formats->items[i]))
            formats->items[formats->count++] = formats->items[i];
}

static bool has_format(const Formats *formats, cl_ulong order, cl_ulong type) {
    for (const cl_image_format *item = formats->items; item < formats->items + formats->count;
         item++)
        if (item->image_channel_order == order && item->image_channel_data_type == type)
            return true;
    return false;
}

void format_check_supported(lua_State *L, int context, cl_image_format format,
                            cl_mem_object_type kind, cl_mem_flags access) {
    Formats formats;
    list_formats(L, context, kind, access, &formats);
    if (has_format(&formats, format.image_channel_order, format.image_channel_data_type))
        return;

    luaL_Buffer list;
    luaL_buffinit(L, &list);
    for (const Choice *order = image_orders; order->name; order++) {
        bool first = true;
        for (cl_uint i = 0; i < formats.count; i++) {
            if (formats.items[i].image_channel_order != order->value)
                continue;
            luaL_addstring(&list, first ? phrase("\n  %s: ", order->name).text : ", ");
            luaL_addstring(&list,
                           choice_name(image_types, formats.items[i].image_channel_data_type));
            first = false;
        }
    }
    luaL_pushresult(&list);
    fail_code(L, CL_IMAGE_FORMAT_NOT_SUPPORTED, "clCreateImage",
              "no such image has order \"%s\" and type \"%s\" here; the supported formats are:%s",
              choice_name(image_orders, format.image_channel_order),
              choice_name(image_types, format.image_channel_data_type),
              formats.count ? lua_tostring(L, -1) : " none");
}

int context_get_image_formats(lua_State *L) {
    Formats formats;
    list_formats(L, 1, CL_MEM_OBJECT_IMAGE2D, CL_MEM_READ_WRITE, &formats);
    lua_newtable(L);
    for (cl_uint i = 0; i < formats.count; i++) {
        lua_createtable(L, 0, 2);
        lua_pushstring(L, choice_name(image_orders, formats.items[i].image_channel_order));
        lua_setfield(L, -2, "order");
        lua_pushstring(L, choice_name(image_types, formats.items[i].image_channel_data_type));
        lua_setfield(L, -2, "type");
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}
