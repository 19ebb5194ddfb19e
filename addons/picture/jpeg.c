/* Through libjpeg-turbo. */
#include "picture.h"

#include <jpeglib.h>

#include <jerror.h>
#include <setjmp.h>

/* A progressive file has about ten scans, and each one costs a pass over the picture. */
enum { MOST_SCANS = 500 };

typedef struct Errors {
    struct jpeg_error_mgr manager;
    jmp_buf escape;
    Picture *picture;
} Errors;

_Static_assert(sizeof(((Picture *)0)->problem) >= JMSG_LENGTH_MAX, "room for libjpeg's messages");

static _Noreturn void give_up_because(j_common_ptr codec, const char *reason) {
    Errors *errors = (Errors *)codec->err;
    snprintf(errors->picture->problem, sizeof errors->picture->problem, "%s", reason);
    longjmp(errors->escape, 1);
}

static void give_up(j_common_ptr codec) {
    char message[JMSG_LENGTH_MAX];
    codec->err->format_message(codec, message);
    give_up_because(codec, codec->err->msg_code == JWRN_JPEG_EOF ? "it is cut short" : message);
}

/* After most warnings libjpeg goes on with made-up pixels. These two lose nothing. */
static void judge(j_common_ptr codec, int level) {
    int code = codec->err->msg_code;
    if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR)
        give_up(codec);
}

static void count_scans(j_common_ptr codec) {
    if (((j_decompress_ptr)codec)->input_scan_number > MOST_SCANS)
        give_up_because(codec, "it has over 500 scans");
}

static struct jpeg_error_mgr *errors_open(Errors *errors, Picture *picture) {
    jpeg_std_error(&errors->manager);
    errors->manager.error_exit = give_up;
    errors->manager.emit_message = judge;
    errors->picture = picture;
    return &errors->manager;
}

/* Adobe's files, which nearly all are, store the lack of each ink. */
static void inks_to_rgba(unsigned char *pixel, size_t count, bool is_inverted) {
    int flip = is_inverted ? 0 : 255;
    for (; count > 0; count--, pixel += 4) {
        for (int ink = 0; ink < 3; ink++)
            pixel[ink] = (unsigned char)(((pixel[ink] ^ flip) * (pixel[3] ^ flip) + 127) / 255);
        pixel[3] = 255;
    }
}

static void decode(struct jpeg_decompress_struct *jpeg, Picture *picture) {
    jpeg_read_header(jpeg, TRUE);
    picture->width = jpeg->image_width;
    picture->height = jpeg->image_height;
    picture->channels = 4;
    picture->depth = 8;
    if (!picture->pixels)
        return;
    bool has_inks = jpeg->out_color_space == JCS_CMYK;
    jpeg->out_color_space = has_inks ? JCS_CMYK : JCS_EXT_RGBA;
    jpeg_start_decompress(jpeg);
    while (jpeg->output_scanline < jpeg->output_height) {
        JSAMPROW row = picture->pixels + jpeg->output_scanline * picture_row_bytes(picture);
        jpeg_read_scanlines(jpeg, &row, 1);
        if (has_inks)
            inks_to_rgba(row, picture->width, jpeg->saw_Adobe_marker);
    }
}

bool read_jpeg(Picture *picture, const unsigned char *bytes, size_t size) {
    Errors errors;
    struct jpeg_progress_mgr progress = {.progress_monitor = count_scans};
    struct jpeg_decompress_struct jpeg = {.err = errors_open(&errors, picture)};
    if (setjmp(errors.escape) == 0) {
        jpeg_create_decompress(&jpeg);
        jpeg.progress = &progress;
        jpeg_mem_src(&jpeg, bytes, size);
        decode(&jpeg, picture);
    }
    jpeg_destroy_decompress(&jpeg);
    return !picture->problem[0];
}

/* A JPEG has no alpha, so that channel is left out. */
static void encode(struct jpeg_compress_struct *jpeg, const Picture *picture) {
    static const J_COLOR_SPACE spaces[] = {JCS_GRAYSCALE, JCS_GRAYSCALE, JCS_RGB, JCS_EXT_RGBX};
    bool has_grey_alpha = picture->channels == 2;
    jpeg->image_width = (JDIMENSION)picture->width;
    jpeg->image_height = (JDIMENSION)picture->height;
    jpeg->input_components = has_grey_alpha ? 1 : picture->channels;
    jpeg->in_color_space = spaces[picture->channels - 1];
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, picture->quality, TRUE);
    jpeg_start_compress(jpeg, TRUE);
    JSAMPARRAY grey =
        jpeg->mem->alloc_sarray((j_common_ptr)jpeg, JPOOL_IMAGE, jpeg->image_width, 1);
    while (jpeg->next_scanline < jpeg->image_height) {
        JSAMPROW row = picture->pixels + jpeg->next_scanline * picture_row_bytes(picture);
        for (size_t x = 0; has_grey_alpha && x < picture->width; x++)
            grey[0][x] = row[2 * x];
        jpeg_write_scanlines(jpeg, has_grey_alpha ? grey : &row, 1);
    }
    jpeg_finish_compress(jpeg);
}

bool write_jpeg(Picture *picture, FILE *file) {
    Errors errors;
    struct jpeg_compress_struct jpeg = {.err = errors_open(&errors, picture)};
    if (setjmp(errors.escape) == 0) {
        jpeg_create_compress(&jpeg);
        jpeg_stdio_dest(&jpeg, file);
        encode(&jpeg, picture);
    }
    jpeg_destroy_compress(&jpeg);
    return !picture->problem[0];
}
