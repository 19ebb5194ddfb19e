// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011): block n of a seed is a function of n alone.
//
// OpenCL lets log, sqrt, sin and even division round differently on each device, but not addition
// and multiplication. Normal deviates use only those, so they too have the same bits everywhere.
#pragma OPENCL FP_CONTRACT OFF

// On a CPU the loop over blocks is vectorised, provided that a block is scalar code with no loop,
// branch or call left in it.
#define UNROLL _Pragma("unroll")

static inline void philox(ulong block, ulong seed, uint *x) {
    uint x0 = block, x1 = block >> 32, x2 = 0, x3 = 0, key0 = seed, key1 = seed >> 32;
    UNROLL for (int step = 0; step < 10; step++) {
        ulong low = 0xD2511F53UL * x0, high = 0xCD9E8D57UL * x2;
        x0 = (uint)(high >> 32) ^ x1 ^ key0, x1 = high;
        x2 = (uint)(low >> 32) ^ x3 ^ key1, x3 = low;
        key0 += 0x9E3779B9, key1 += 0xBB67AE85;
    }
    x[0] = x0, x[1] = x1, x[2] = x2, x[3] = x3;
}

#if WORD_BITS == 64
typedef ulong Word;
#define REAL(literal) literal
#define TERMS 11
#define POWER_OF_TWO(n) as_double((long)((n) + 1023) << 52)
#define EXPONENT(x) ((int)(as_ulong(x) >> 52 & 2047) - 1022)
#else
typedef uint Word;
#define REAL(literal) literal##f
#define TERMS 6
#define POWER_OF_TWO(n) as_float(((n) + 127) << 23)
#define EXPONENT(x) ((int)(as_uint(x) >> 23 & 255) - 126)
#endif
#define PER_BLOCK (128 / WORD_BITS)

// In [0, 1), from the word's top bits.
#define FRACTION(word, bits) ((VALUE)((word) >> (WORD_BITS - (bits))) * POWER_OF_TWO(-(bits)))

#if NORMAL

// 1/n, which the compiler works out exactly.
#define FOUR_FROM(n) REAL(1.0) / (n), REAL(1.0) / (n + 1), REAL(1.0) / (n + 2), REAL(1.0) / (n + 3)
static constant VALUE inverse[] = {0, FOUR_FROM(1), FOUR_FROM(5), FOUR_FROM(9), FOUR_FROM(13), FOUR_FROM(17), FOUR_FROM(21)};

// 2 atanh((m - 1) / (m + 1)) for a mantissa m near 1, dividing by Newton's method.
static inline VALUE logarithm(VALUE x) {
    int exponent = EXPONENT(x * REAL(1.4142135623730951));
    VALUE m = x * POWER_OF_TWO(1 - exponent), reciprocal = REAL(0.5), series = 0;
    UNROLL for (int step = 0; step < 5; step++)
        reciprocal *= 2 - (m + 1) * reciprocal;
    VALUE s = (m - 1) * reciprocal;
    UNROLL for (int k = TERMS - 1; k >= 0; k--)
        series = series * (s * s) + inverse[2 * k + 1];
    return 2 * s * series + (exponent - 1) * REAL(0.6931471805599453);
}

static inline VALUE square_root(VALUE x) {
    int exponent = EXPONENT(x);
    VALUE m = x * POWER_OF_TWO(-(exponent & ~1)), reciprocal = REAL(0.9);
    UNROLL for (int step = 0; step < 6; step++)
        reciprocal *= REAL(1.5) - REAL(0.5) * m * reciprocal * reciprocal;
    return m * reciprocal * POWER_OF_TWO(exponent >> 1);
}

// Box and Muller's transform. The angle is within an eighth of a turn of one of the four axes.
static inline void normal_pair(Word first, Word second, VALUE *pair) {
    VALUE u = ((VALUE)first + REAL(0.5)) * REAL(0x1p-32) * (WORD_BITS == 64 ? REAL(0x1p-32) : 1);
    VALUE angle = (FRACTION(second, PRECISION) - REAL(0.5)) * REAL(1.5707963267948966);
    // A CPU's own functions are calls, and slower than the series.
#if EXACT || !WIDE
    VALUE radius = square_root(-2 * logarithm(u)), sine = 1, cosine = 1;
    UNROLL for (int k = TERMS - 1; k > 0; k--) {
        sine = 1 - sine * (angle * angle) * (inverse[2 * k] * inverse[2 * k + 1]);
        cosine = 1 - cosine * (angle * angle) * (inverse[2 * k - 1] * inverse[2 * k]);
    }
    sine *= angle;
#elif WORD_BITS == 64
    VALUE radius = sqrt(-2 * log(u)), sine = sin(angle), cosine = cos(angle);
#else
    VALUE radius = native_sqrt(-2 * log(u)), sine = native_sin(angle), cosine = native_cos(angle);
#endif
    radius = second & 1 ? -radius : radius;
    pair[0] = radius * (second & 2 ? -sine : cosine);
    pair[1] = radius * (second & 2 ? cosine : sine);
}

#endif

__attribute__((always_inline)) static inline void
fill_block(global OUT *out, long block, ulong seed, int wanted) {
    uint x[4];
    philox(block, seed, x);
#if WORD_BITS == 64
    Word words[] = {(Word)x[1] << 32 | x[0], (Word)x[3] << 32 | x[2]};
#else
    Word *words = x;
#endif
    VALUE values[PER_BLOCK];
    UNROLL for (int k = 0; k < PER_BLOCK; k++) {
#if NORMAL
        if (k % 2 == 0)
            normal_pair(words[k], words[k + 1], values + k);
#elif defined(PRECISION)
        values[k] = FRACTION(words[k], PRECISION);
#else
        values[k] = (VALUE)words[k];
#endif
    }
#if WIDE && OUT_BYTES == 4
    // NVIDIA's compiler would store each word by itself.
    if (wanted == PER_BLOCK) {
        ((global uint4 *)out)[block] =
            (uint4)(as_uint(values[0]), as_uint(values[1]), as_uint(values[2]), as_uint(values[3]));
        return;
    }
#endif
    UNROLL for (int k = 0; k < PER_BLOCK; k++)
        if (k < wanted)
            STORE(values[k], block * PER_BLOCK + k, out);
}

// A work item makes several blocks, which share the work on the seed.
kernel void random(global OUT *out, long count, ulong seed) {
    long first = get_group_id(0) * (long)TILE, full = count / PER_BLOCK;
    for (long block = first + get_local_id(0), end = min(first + TILE, full); block < end; block += GROUP)
        fill_block(out, block, seed, PER_BLOCK);
    if (get_global_id(0) == 0)
        fill_block(out, full, seed, count % PER_BLOCK);
}
