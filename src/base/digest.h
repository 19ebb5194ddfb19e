/* BLAKE2b with a 32-byte result (RFC 7693): cache keys and checksums. */
#ifndef CLBUILD_DIGEST_H
#define CLBUILD_DIGEST_H

#include "base/prelude.h"

enum { DIGEST_BYTES = 32 };

/* In lower-case hexadecimal. */
typedef struct Digest {
    char text[2 * DIGEST_BYTES + 1];
} Digest;

Digest digest(const unsigned char *bytes, size_t length);

#endif
