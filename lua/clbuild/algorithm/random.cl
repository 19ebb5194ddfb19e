// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011): block n of a seed is a function of n alone.
//
// OpenCL lets log, sqrt, sin and even division round differently on each device, but not addition
// and multiplication. Normal deviates use only those, so they too have the same bits everywhere.
#pragma OPENCL FP_CONTRACT OFF

static inline uint4 philox(ulong block, ulong seed) {
    uint4 x = (uint4)((uint)block, (uint)(block >> 32), 0, 0);
    uint2 key = (uint2)((uint)seed, (uint)(seed >> 32));
    for (int step = 0; step < 10; step++) {
        ulong low = 0xD2511F53UL * x.s0, high = 0xCD9E8D57UL * x.s2;
        x = (uint4)((uint)(high >> 32) ^ x.s1 ^ key.s0, (uint)high, (uint)(low >> 32) ^ x.s3 ^ key.s1, (uint)low);
        key += (uint2)(0x9E3779B9, 0xBB67AE85);
    }
    return x;
}

#if WORD_BITS == 64
typedef ulong Word;
#define REAL(literal) literal
#define TERMS 11
#else
typedef uint Word;
#define REAL(literal) literal##f
#define TERMS 6
#endif
#define PER_BLOCK (128 / WORD_BITS)

// In [0, 1), from the word's top bits.
#define FRACTION(word, bits) ((VALUE)((word) >> (WORD_BITS - (bits))) * ldexp((VALUE)1, -(bits)))

#if NORMAL

// 1/n, which the compiler works out exactly.
#define FOUR_FROM(n) REAL(1.0) / (n), REAL(1.0) / (n + 1), REAL(1.0) / (n + 2), REAL(1.0) / (n + 3)
static constant VALUE inverse[] = {0, FOUR_FROM(1), FOUR_FROM(5), FOUR_FROM(9), FOUR_FROM(13), FOUR_FROM(17), FOUR_FROM(21)};

// 2 atanh((m - 1) / (m + 1)) for a mantissa m near 1, dividing by Newton's method.
static inline VALUE logarithm(VALUE x) {
    int exponent;
    frexp(x * REAL(1.4142135623730951), &exponent);
    VALUE m = ldexp(x, 1 - exponent), reciprocal = REAL(0.5), series = 0;
    for (int step = 0; step < 5; step++)
        reciprocal *= 2 - (m + 1) * reciprocal;
    VALUE s = (m - 1) * reciprocal;
    for (int k = TERMS - 1; k >= 0; k--)
        series = series * (s * s) + inverse[2 * k + 1];
    return 2 * s * series + (exponent - 1) * REAL(0.6931471805599453);
}

static inline VALUE square_root(VALUE x) {
    int exponent;
    frexp(x, &exponent);
    VALUE m = ldexp(x, -(exponent & ~1)), reciprocal = REAL(0.9);
    for (int step = 0; step < 6; step++)
        reciprocal *= REAL(1.5) - REAL(0.5) * m * reciprocal * reciprocal;
    return ldexp(m * reciprocal, exponent >> 1);
}

// Box and Muller's transform. The angle is within an eighth of a turn of one of the four axes.
static inline void normal_pair(Word first, Word second, VALUE *pair) {
    VALUE u = ((VALUE)first + REAL(0.5)) * REAL(0x1p-32) * (WORD_BITS == 64 ? REAL(0x1p-32) : 1);
    VALUE radius = square_root(-2 * logarithm(u));
    VALUE angle = (FRACTION(second, PRECISION) - REAL(0.5)) * REAL(1.5707963267948966);
    VALUE sine = 1, cosine = 1;
    for (int k = TERMS - 1; k > 0; k--) {
        sine = 1 - sine * (angle * angle) * (inverse[2 * k] * inverse[2 * k + 1]);
        cosine = 1 - cosine * (angle * angle) * (inverse[2 * k - 1] * inverse[2 * k]);
    }
    sine *= angle;
    radius = second & 1 ? -radius : radius;
    pair[0] = radius * (second & 2 ? -sine : cosine);
    pair[1] = radius * (second & 2 ? cosine : sine);
}

#endif

static inline void fill_block(global OUT *out, long count, ulong seed, long block) {
    uint4 x = philox(block, seed);
#if WORD_BITS == 64
    Word words[] = {upsample(x.s1, x.s0), upsample(x.s3, x.s2)};
#else
    Word words[] = {x.s0, x.s1, x.s2, x.s3};
#endif
    VALUE values[PER_BLOCK];
    for (int k = 0; k < PER_BLOCK; k++) {
#if NORMAL
        if (k % 2 == 0)
            normal_pair(words[k], words[k + 1], values + k);
#elif defined(PRECISION)
        values[k] = FRACTION(words[k], PRECISION);
#else
        values[k] = (VALUE)words[k];
#endif
        if (block * PER_BLOCK + k < count)
            STORE(values[k], block * PER_BLOCK + k, out);
    }
}

kernel void random(global OUT *out, long count, ulong seed) {
    long first = get_global_id(0) * (long)ITEMS;
    for (long block = first; block < first + ITEMS && block * PER_BLOCK < count; block++)
        fill_block(out, count, seed, block);
}
