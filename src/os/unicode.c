#include "os/unicode.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <string.h>

int unicode_to_utf8(const char *encoding, size_t unit, const char *bytes, size_t size, char *out,
                    size_t *out_size) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return errno;
    char *from = (char *)bytes, *to = out;
    size_t left = size - size % unit, room = 2 * size;
    while (iconv(converter, &from, &left, &to, &room) == (size_t)-1) {
        to = mempcpy(to, "\xEF\xBF\xBD", 3);
        room -= 3;
        from += unit;
        left -= unit;
    }
    iconv_close(converter);
    *out_size = (size_t)(to - out);
    return 0;
}
