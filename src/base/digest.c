#include "base/digest.h"

enum { BLOCK_BYTES = 128, ROUNDS = 12 };

static const uint64_t initial[8] = {
    0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
    0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179,
};

/* The order in which each round takes the message's words: one hexadecimal digit a word. */
static const uint64_t schedule[10] = {
    0x0123456789abcdef, 0xea489fd61c02b753, 0xb8c052fdae367194, 0x7931dcbe265a40f8,
    0x905724afe1bc683d, 0x2c6a0b834d75fe19, 0xc51fed4a0763928b, 0xdb7ec13950f4862a,
    0x6fe9b308c2d714a5, 0xa2847615fb9e3cd0,
};

static inline uint64_t rotate(uint64_t word, int bits) {
    return word >> bits | word << (64 - bits);
}

static inline void mix(uint64_t *a, uint64_t *b, uint64_t *c, uint64_t *d, const uint64_t *words,
                       uint64_t pair) {
    *a += *b + words[pair >> 4 & 15];
    *d = rotate(*d ^ *a, 32);
    *c += *d;
    *b = rotate(*b ^ *c, 24);
    *a += *b + words[pair & 15];
    *d = rotate(*d ^ *a, 16);
    *c += *d;
    *b = rotate(*b ^ *c, 63);
}

static void absorb(uint64_t hash[8], const unsigned char *block, uint64_t bytes_so_far, bool last) {
    uint64_t words[16] = {0}, v[16];
    for (int i = 0; i < BLOCK_BYTES; i++)
        words[i / 8] |= (uint64_t)block[i] << (i % 8 * 8);
    memcpy(v, hash, sizeof initial);
    memcpy(v + 8, initial, sizeof initial);
    v[12] ^= bytes_so_far;
    v[14] ^= last ? UINT64_MAX : 0;

    for (int round = 0; round < ROUNDS; round++) {
        uint64_t order = schedule[round % 10];
        mix(&v[0], &v[4], &v[8], &v[12], words, order >> 56);
        mix(&v[1], &v[5], &v[9], &v[13], words, order >> 48);
        mix(&v[2], &v[6], &v[10], &v[14], words, order >> 40);
        mix(&v[3], &v[7], &v[11], &v[15], words, order >> 32);
        mix(&v[0], &v[5], &v[10], &v[15], words, order >> 24);
        mix(&v[1], &v[6], &v[11], &v[12], words, order >> 16);
        mix(&v[2], &v[7], &v[8], &v[13], words, order >> 8);
        mix(&v[3], &v[4], &v[9], &v[14], words, order);
    }
    for (int i = 0; i < 8; i++)
        hash[i] ^= v[i] ^ v[i + 8];
}

Digest digest(const unsigned char *bytes, size_t length) {
    size_t done = 0;
    uint64_t hash[8];
    memcpy(hash, initial, sizeof hash);
    hash[0] ^= 0x01010000 | DIGEST_BYTES; /* sequential mode, no key */

    for (; length - done > BLOCK_BYTES; done += BLOCK_BYTES)
        absorb(hash, bytes + done, done + BLOCK_BYTES, false);
    unsigned char tail[BLOCK_BYTES] = {0};
    memcpy(tail, bytes + done, length - done);
    absorb(hash, tail, length, true);

    Digest result;
    for (size_t i = 0; i < DIGEST_BYTES; i++)
        snprintf(result.text + 2 * i, 3, "%02x", (unsigned)(hash[i / 8] >> (i % 8 * 8) & 255));
    return result;
}
