/* IEEE 754 binary16. */
#ifndef CLBUILD_HALF_H
#define CLBUILD_HALF_H

#include <math.h>
#include <stdint.h>

enum { HALF_SIGN = 0x8000, HALF_INFINITY = 0x7c00, HALF_NAN = 0x7e00 };

/* Rounds to nearest, ties to even, straight from the double: going through float rounds twice. */
static inline uint16_t half_from_double(double value) {
    unsigned sign = signbit(value) ? HALF_SIGN : 0;
    double magnitude = fabs(value);
    if (isnan(value))
        return (uint16_t)(sign | HALF_NAN);
    if (magnitude >= 65520.0)
        return (uint16_t)(sign | HALF_INFINITY);

    /* Subnormals share the smallest exponent. A fraction that rounds up carries into the next. */
    int exponent = magnitude < 0x1p-14 ? -14 : ilogb(magnitude);
    unsigned significand = (unsigned)nearbyint(ldexp(magnitude, 10 - exponent));
    return (uint16_t)(sign | (((unsigned)(exponent + 14) << 10) + significand));
}

static inline double half_to_double(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double magnitude = exponent == 31  ? (fraction ? NAN : INFINITY)
                       : exponent == 0 ? ldexp(fraction, -24)
                                       : ldexp(fraction + 1024, exponent - 25);
    return bits & HALF_SIGN ? -magnitude : magnitude;
}

#endif
