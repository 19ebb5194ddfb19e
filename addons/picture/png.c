/* Through libpng's full interface, since its simple one applies gamma. */
#include "picture.h"

#include <png.h>

#include <string.h>

typedef struct Source {
    const unsigned char *next;
    size_t left;
} Source;

static void give_up(png_structp png, const char *message) {
    Picture *picture = png_get_error_ptr(png);
    snprintf(picture->problem, sizeof picture->problem, "%s", message);
    png_longjmp(png, 1);
}

/* libpng warns only of what is beside the pixels, such as a colour profile. */
static void ignore(png_structp png, const char *message) {
    (void)png, (void)message;
}

static void take(png_structp png, unsigned char *into, size_t count) {
    Source *source = png_get_io_ptr(png);
    if (count > source->left)
        png_error(png, "it is cut short");
    memcpy(into, source->next, count);
    source->next += count;
    source->left -= count;
}

static void use_host_order(png_structp png) {
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
        png_set_swap(png);
}

static void decode(png_structp png, png_infop info, Picture *picture) {
    png_read_info(png, info);
    picture->width = png_get_image_width(png, info);
    picture->height = png_get_image_height(png, info);
    picture->channels = 4;
    picture->depth = png_get_bit_depth(png, info) == 16 ? 16 : 8;
    if (!picture->pixels)
        return;
    png_set_expand(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, 0xFFFF, PNG_FILLER_AFTER);
    use_host_order(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    for (; passes > 0; passes--)
        for (size_t row = 0; row < picture->height; row++)
            png_read_row(png, picture->pixels + row * picture_row_bytes(picture), NULL);
}

static void encode(png_structp png, png_infop info, Picture *picture) {
    static const int colour_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                       PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    png_set_IHDR(png, info, (png_uint_32)picture->width, (png_uint_32)picture->height,
                 picture->depth, colour_types[picture->channels - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    use_host_order(png);
    for (size_t row = 0; row < picture->height; row++)
        png_write_row(png, picture->pixels + row * picture_row_bytes(picture));
    png_write_end(png, NULL);
}

/* libpng's errors jump back to here. */
static bool attempt(void (*work)(png_structp, png_infop, Picture *), png_structp png,
                    png_infop info, Picture *picture) {
    if (!info) {
        snprintf(picture->problem, sizeof picture->problem, "libpng could not start");
        return false;
    }
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* the caller limits the area */
    work(png, info, picture);
    return true;
}

bool read_png(Picture *picture, const unsigned char *bytes, size_t size) {
    Source source = {bytes, size};
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, picture, give_up, ignore);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, &source, take);
    bool is_read = attempt(decode, png, info, picture);
    png_destroy_read_struct(&png, &info, NULL);
    return is_read;
}

bool write_png(Picture *picture, FILE *file) {
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, picture, give_up, ignore);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    bool is_written = attempt(encode, png, info, picture);
    png_destroy_write_struct(&png, &info);
    return is_written;
}
