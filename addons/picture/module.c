/* The module clbuild_picture, under clbuild.picture. A failure returns nil and its cause. */
#include "picture.h"

#include <lauxlib.h>

#include <errno.h>
#include <stdint.h>
#include <string.h>

static int push_failure(lua_State *L, const char *cause) {
    lua_pushnil(L);
    lua_pushstring(L, cause);
    return 2;
}

/* The first bytes decide the format, whatever the file is called. */
static bool read_any(lua_State *L, Picture *picture) {
    size_t size;
    const unsigned char *bytes = (const unsigned char *)luaL_checklstring(L, 1, &size);
    if (size >= 4 && memcmp(bytes, "\x89PNG", 4) == 0)
        return read_png(picture, bytes, size);
    if (size >= 2 && memcmp(bytes, "\xFF\xD8", 2) == 0)
        return read_jpeg(picture, bytes, size);
    snprintf(picture->problem, sizeof picture->problem, "it is %s",
             size ? "neither a PNG nor a JPEG file" : "empty");
    return false;
}

/* measure(bytes): the width, the height and the bits of a channel, with nothing decoded. */
static int measure(lua_State *L) {
    Picture picture = {0};
    if (!read_any(L, &picture))
        return push_failure(L, picture.problem);
    lua_pushinteger(L, (lua_Integer)picture.width);
    lua_pushinteger(L, (lua_Integer)picture.height);
    lua_pushinteger(L, picture.depth);
    return 3;
}

/* decode(bytes): the pixels as RGBA. */
static int decode(lua_State *L) {
    Picture picture = {0};
    if (!read_any(L, &picture))
        return push_failure(L, picture.problem);
    if (picture.height > PTRDIFF_MAX / picture_row_bytes(&picture))
        return push_failure(L, "it is too large for any memory");
    size_t size = picture.height * picture_row_bytes(&picture);
    luaL_Buffer pixels;
    picture.pixels = (unsigned char *)luaL_buffinitsize(L, &pixels, size);
    if (!read_any(L, &picture))
        return push_failure(L, picture.problem);
    luaL_pushresultsize(&pixels, size);
    return 1;
}

static int layout_field(lua_State *L, const char *name, int most) {
    lua_getfield(L, 3, name);
    lua_Integer value = lua_tointeger(L, -1);
    luaL_argcheck(L, value >= 1 && value <= most, 3, name);
    return (int)value;
}

/* encode(path, pixels, { format, width, height, channels, depth, quality }) */
static int encode(lua_State *L) {
    size_t size;
    const char *path = luaL_checkstring(L, 1);
    Picture picture = {.pixels = (unsigned char *)luaL_checklstring(L, 2, &size)};
    picture.width = (size_t)layout_field(L, "width", INT32_MAX);
    picture.height = (size_t)layout_field(L, "height", INT32_MAX);
    picture.channels = layout_field(L, "channels", 4);
    picture.depth = layout_field(L, "depth", 16);
    picture.quality = layout_field(L, "quality", 100);
    luaL_argcheck(L, size == picture.height * picture_row_bytes(&picture), 2, "not of that size");
    lua_getfield(L, 3, "format");
    bool is_png = strcmp(luaL_checkstring(L, -1), "png") == 0;

    FILE *file = fopen(path, "wb");
    if (!file)
        return push_failure(L, strerror(errno));
    bool is_written = (is_png ? write_png : write_jpeg)(&picture, file);
    bool has_stream_failed = ferror(file);
    if (fclose(file) != 0 || has_stream_failed)
        return push_failure(L, strerror(errno));
    lua_pushboolean(L, true);
    return is_written ? 1 : push_failure(L, picture.problem);
}

__attribute__((visibility("default"))) int luaopen_clbuild_picture(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"measure", measure}, {"decode", decode}, {"encode", encode}, {0}};
    luaL_newlib(L, functions);
    return 1;
}
