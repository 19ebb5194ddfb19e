/* BLAKE2b with a 32-byte result (RFC 7693): cache keys and checksums. */
#ifndef CLBUILD_DIGEST_H
#define CLBUILD_DIGEST_H

#include "base/prelude.h"

/* digest(bytes): 64 hexadecimal digits. */
extern const luaL_Reg digest_functions[];

#endif
