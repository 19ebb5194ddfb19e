#include "objects/image.h"

#include "base/convert.h"
#include "base/scratch.h"
#include "objects/command.h"
#include "objects/contents.h"
#include "objects/host.h"
#include "objects/image_format.h"

static const size_t corner[3] = {0, 0, 0};

/* Which of height, depth and layers are given decides what kind of image it is. */
static const struct Kind {
    bool height, depth, layers;
    cl_mem_object_type object_type;
    const char *type_name;
    cl_device_info limits[3];
} kinds[] = {
    {false, false, false, CL_MEM_OBJECT_IMAGE1D, "image1d_t", {CL_DEVICE_IMAGE2D_MAX_WIDTH}},
    {false,
     false,
     true,
     CL_MEM_OBJECT_IMAGE1D_ARRAY,
     "image1d_array_t",
     {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE}},
    {true,
     false,
     false,
     CL_MEM_OBJECT_IMAGE2D,
     "image2d_t",
     {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT}},
    {true,
     false,
     true,
     CL_MEM_OBJECT_IMAGE2D_ARRAY,
     "image2d_array_t",
     {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE}},
    {true,
     true,
     false,
     CL_MEM_OBJECT_IMAGE3D,
     "image3d_t",
     {CL_DEVICE_IMAGE3D_MAX_WIDTH, CL_DEVICE_IMAGE3D_MAX_HEIGHT, CL_DEVICE_IMAGE3D_MAX_DEPTH}},
};

/* A dimension is given by name, or in its place in the list part. */
static size_t read_dimension(lua_State *L, const char *key, int place) {
    size_t size = option_size(L, 2, key, 1, 0);
    if (lua_rawgeti(L, 2, place) != LUA_TNIL)
        size = check_size(L, -1, 1, key);
    lua_pop(L, 1);
    return size;
}

static const struct Kind *read_shape(lua_State *L, Image *image) {
    cl_image_desc *shape = &image->shape;
    shape->image_width = read_dimension(L, "width", 1);
    shape->image_height = read_dimension(L, "height", 2);
    shape->image_depth = read_dimension(L, "depth", 3);
    shape->image_array_size = read_dimension(L, "layers", 4);
    for (const struct Kind *kind = kinds; shape->image_width && kind < kinds + COUNT_OF(kinds);
         kind++) {
        if (kind->height != (shape->image_height > 0) || kind->depth != (shape->image_depth > 0) ||
            kind->layers != (shape->image_array_size > 0))
            continue;
        const size_t sizes[] = {shape->image_width,
                                shape->image_height,
                                shape->image_depth,
                                shape->image_array_size,
                                1,
                                1};
        for (size_t i = 0, axis = 0; axis < 3; i++)
            if (sizes[i] > 0)
                image->region[axis++] = sizes[i];
        shape->image_type = kind->object_type;
        image->type_name = kind->type_name;
        return kind;
    }
    fail(L, "argument",
         "an image needs a width, and may add a height, then either a depth or layers");
}

static void check_limits(lua_State *L, const Context *context, const Image *image,
                         const struct Kind *kind) {
    for (const Device *device = context->devices; device < context->devices + context->device_count;
         device++) {
        for (int axis = 0; axis < 3 && kind->limits[axis]; axis++) {
            size_t limit = 0;
            check_call(L,
                       clGetDeviceInfo(device->id, kind->limits[axis], sizeof limit, &limit, NULL),
                       "clGetDeviceInfo");
            if (limit == 0)
                fail(L, "device", "%s has no images", device->name.text);
            if (image->region[axis] > limit)
                fail_code(L, CL_INVALID_IMAGE_SIZE, "clCreateImage",
                          "the image is %zu in dimension %d, but %s allows %zu",
                          image->region[axis], axis + 1, device->name.text, limit);
        }
    }
}

/* Pixels, or their channels in one flat list or host array. */
static Contents check_pixels(lua_State *L, int index, const Array *array) {
    const Type *pixel = array->type, *given = pixel;
    const Object *host = object_any(L, index);
    int top = lua_gettop(L);
    bool flat = lua_istable(L, index)
                    ? lua_rawgeti(L, index, 1) == LUA_TNUMBER
                    : host && host->class == &host_class && ((const Array *)host)->type->lanes == 1;
    lua_settop(L, top);
    if (flat)
        given = type_vector(pixel->scalar, 1);
    Contents contents = contents_check(L, index, given, false);
    if (contents.count * given->size != array_bytes(array))
        fail(L, "argument",
             "data: the image has %zu pixels of %s (%zu bytes), got %zu of %s (%zu bytes)",
             array->count, pixel->name, array_bytes(array), contents.count, given->name,
             contents.count * given->size);
    return contents;
}

static Outcome allocate(lua_State *L, Array *array, const void *request) {
    const Image *image = (Image *)array;
    cl_int code;
    array->memory->handle =
        clCreateImage(array->member.context->handle, array->memory->access | CL_MEM_COPY_HOST_PTR,
                      &image->format, &image->shape, (void *)contents_data(L, request), &code);
    return (Outcome){code, "clCreateImage"};
}

static void check_image_keys(lua_State *L) {
    if (!lua_istable(L, 2))
        fail(L, "argument", "expected a table with the image's width and height, got %s",
             describe(L, 2).text);
    lua_newtable(L);
    for (lua_pushnil(L); lua_next(L, 2); lua_pop(L, 1)) {
        lua_Integer place;
        if (!to_integer(L, -2, &place) || place < 1 || place > 4) {
            lua_pushvalue(L, -2);
            lua_pushboolean(L, true);
            lua_rawset(L, 3);
        }
    }
    options_check(L, 3,
                  (const char *const[]){"width", "height", "depth", "layers", "order", "type",
                                        "data", "access", NULL});
}

static int new_image(lua_State *L) {
    object_check(L, 1, &context_class, NULL);
    lua_settop(L, 2);
    check_image_keys(L);
    Image *image = array_push(L, 1, &image_class, sizeof *image, 0);
    Array *array = &image->array;
    int self = lua_gettop(L);
    const struct Kind *kind = read_shape(L, image);
    image->format.image_channel_order =
        (cl_uint)option_choice(L, 2, "order", image_orders, CL_RGBA);
    image->format.image_channel_data_type =
        (cl_uint)option_choice(L, 2, "type", image_types, CL_UNORM_INT8);
    cl_mem_flags access = option_choice(L, 2, "access", access_choices, CL_MEM_READ_WRITE);

    check_limits(L, context_of(L, 1, &context_class), image, kind);
    format_check_supported(L, 1, image->format, kind->object_type, access);
    array->type = format_pixel_type(image->format);
    array->count = image->region[0] * image->region[1] * image->region[2];
    memory_check_limit(L, context_of(L, 1, &context_class), array);
    Contents contents = {0};
    if (option_push(L, 2, "data"))
        contents = check_pixels(L, lua_gettop(L), array);
    else
        contents.data = memset(scratch_push(L, array_bytes(array)), 0, array_bytes(array));

    array_adopt_new(L, array, context_of(L, 1, &context_class))->access = access;
    memory_allocate(L, array, allocate, &contents);
    lua_pushvalue(L, self);
    return 1;
}

static Image *live_image(lua_State *L) {
    return object_live(L, 1, &image_class, NULL);
}

/* One of `into` and `from` is NULL. */
static void transfer_now(lua_State *L, void *into, const void *from) {
    const Image *image = live_image(L);
    Context *context = image->array.member.context;
    cl_mem handle = image->array.memory->handle;
    memory_bring_home(L, context, image->array.memory, from != NULL);
    Command command = {.label = from ? "write image" : "read image"};
    command_open_blocking(L, &command, context);
    cl_command_queue queue = command.queue->handle;
    cl_int code = from ? clEnqueueWriteImage(queue, handle, CL_TRUE, corner, image->region, 0, 0,
                                             from, 0, NULL, command_event(&command))
                       : clEnqueueReadImage(queue, handle, CL_TRUE, corner, image->region, 0, 0,
                                            into, 0, NULL, command_event(&command));
    command_close_blocking(L, &command, code, from ? "clEnqueueWriteImage" : "clEnqueueReadImage");
}

static void read_all(lua_State *L, Span all, void *out) {
    (void)all;
    transfer_now(L, out, NULL);
}

static int image_read(lua_State *L) {
    return contents_push(L, read_all, (Span){0, live_image(L)->array.count}, false);
}

static int image_read_bytes(lua_State *L) {
    return contents_push(L, read_all, (Span){0, live_image(L)->array.count}, true);
}

static int image_write(lua_State *L) {
    lua_settop(L, 2);
    Contents contents = check_pixels(L, 2, &live_image(L)->array);
    transfer_now(L, NULL, contents_data(L, &contents));
    lua_pushvalue(L, 1);
    return 1;
}

/* Not clEnqueueFillImage: that takes a colour to convert, and drivers round it differently. */
static int image_fill(lua_State *L) {
    const Array *array = &live_image(L)->array;
    lua_settop(L, 2);
    const void *pixel = push_encoded(L, 2, array->type, true);
    char *pixels = scratch_push(L, array_bytes(array));
    for (size_t i = 0; i < array->count; i++)
        memcpy(pixels + i * array->type->size, pixel, array->type->size);
    transfer_now(L, NULL, pixels);
    lua_pushvalue(L, 1);
    return 1;
}

static Phrase image_describe(const Object *object) {
    const Image *image = (const Image *)object;
    return phrase("an %s of %zu x %zu x %zu (%s, %s)", image->type_name, image->region[0],
                  image->region[1], image->region[2],
                  choice_name(image_orders, image->format.image_channel_order),
                  choice_name(image_types, image->format.image_channel_data_type));
}

static int image_copy_from(lua_State *L) {
    const Image *to = live_image(L), *from = object_check(L, 2, &image_class, "source");
    Context *context = to->array.member.context;
    member_use(L, &from->array.member, context, "source");
    if (to == from)
        fail_code(L, CL_MEM_COPY_OVERLAP, "clEnqueueCopyImage",
                  "the source and the target are one image");
    if (memcmp(to->region, from->region, sizeof to->region) != 0 ||
        to->shape.image_type != from->shape.image_type ||
        memcmp(&to->format, &from->format, sizeof to->format) != 0)
        fail(L, "argument", "source: expected %s, got %s", describe(L, 1).text,
             describe(L, 2).text);

    memory_bring_home(L, context, to->array.memory, true);
    memory_bring_home(L, context, from->array.memory, false);
    Command command = {.label = "copy image"};
    command_open(L, &command, context, context->default_queue);
    cl_int code = clEnqueueCopyImage(command.queue->handle, from->array.memory->handle,
                                     to->array.memory->handle, corner, corner, to->region, 0, NULL,
                                     command_event(&command));
    command_close(L, &command, code, "clEnqueueCopyImage");
    context->has_implicit_work = true;
    lua_settop(L, 1);
    return 1;
}

/* A dimension that the image lacks is nil. */
static int push_dimension(lua_State *L, size_t size) {
    lua_pushinteger(L, (lua_Integer)size);
    return size > 0;
}

static int get_width(lua_State *L) {
    return push_dimension(L, live_image(L)->shape.image_width);
}

static int get_height(lua_State *L) {
    return push_dimension(L, live_image(L)->shape.image_height);
}

static int get_depth(lua_State *L) {
    return push_dimension(L, live_image(L)->shape.image_depth);
}

static int get_layers(lua_State *L) {
    return push_dimension(L, live_image(L)->shape.image_array_size);
}

static int get_order(lua_State *L) {
    lua_pushstring(L, choice_name(image_orders, live_image(L)->format.image_channel_order));
    return 1;
}

static int get_type(lua_State *L) {
    lua_pushstring(L, choice_name(image_types, live_image(L)->format.image_channel_data_type));
    return 1;
}

const Class image_class = {
    .name = "image",
    .methods = (const luaL_Reg[]){{"read", image_read},
                                  {"read_bytes", image_read_bytes},
                                  {"write", image_write},
                                  {"fill", image_fill},
                                  {"copy_from", image_copy_from},
                                  {0}},
    .fields = (const luaL_Reg[]){{"context", object_get_owner},
                                 {"width", get_width},
                                 {"height", get_height},
                                 {"depth", get_depth},
                                 {"layers", get_layers},
                                 {"order", get_order},
                                 {"type", get_type},
                                 {"pixel_type", array_get_type},
                                 {"bytes", array_get_bytes},
                                 {0}},
    .describe = image_describe,
    .release = array_release,
};

const luaL_Reg image_context_methods[] = {{"image", new_image}, {0}};
