/* A picture in memory, and the libraries that read and write it. None of this knows Lua. */
#ifndef CLBUILD_PICTURE_H
#define CLBUILD_PICTURE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

typedef struct Picture {
    size_t width, height;
    int channels; /* grey, grey and alpha, RGB or RGBA; always 4 when read */
    int depth;    /* 8 or 16 bits, in the host's byte order */
    int quality;  /* of a JPEG to be written */
    unsigned char *pixels;
    char problem[256];
} Picture;

static inline size_t picture_row_bytes(const Picture *picture) {
    return picture->width * (size_t)(picture->channels * picture->depth / 8);
}

/* Each returns false, and sets `problem`, if it fails. With no `pixels` to fill, a read only sets
 * the sizes. */
bool read_png(Picture *picture, const unsigned char *bytes, size_t size);
bool read_jpeg(Picture *picture, const unsigned char *bytes, size_t size);
bool write_png(Picture *picture, FILE *file);
bool write_jpeg(Picture *picture, FILE *file);

#endif
