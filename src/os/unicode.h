/* UTF-16 and UTF-32 to UTF-8, through iconv. */
#ifndef CLBUILD_UNICODE_H
#define CLBUILD_UNICODE_H

#include <stddef.h>

/* Converts `size` bytes in `encoding`, whose code units have `unit` bytes, into `out`, which must
 * hold twice as many. A unit that is no character becomes U+FFFD. Returns 0 or an errno. */
int unicode_to_utf8(const char *encoding, size_t unit, const char *bytes, size_t size, char *out,
                    size_t *out_size);

#endif
