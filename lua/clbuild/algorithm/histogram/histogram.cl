// The bin of each element, for a tally.
#include "device/faults.cl"

typedef COMPARED Key;

#define PLACING global const Key *edges, int bins, COMPARED low, COMPARED high, REAL scale, REAL offset, REAL sure
#define SLOT_OF(key, row) bin_of(key, edges, bins, low, high, scale, offset, sure)
#define QUICK_SLOT_OF(key, row) evident_bin_of(key, edges, bins, low, high, scale, offset, sure)
#define MAY_HAVE_SLOT(key) (((key) >= low) & ((key) <= high))
#define GUESS(x) (DISTANCE(x, low) * scale + offset - 0.5f)

// Adding this leaves a small number's nearest integer in the low bits, at far less cost than a conversion.
#define ROUNDER (sizeof(REAL) == 8 ? (REAL)0x1.8p52f : 0x1.8p23f)

// `bins` leaves out any that lie beyond the type. Arithmetic gives the bin of a value within `sure` of its middle.
static inline CELL evident_bin_of(Key x, PLACING) {
    REAL guess = GUESS(x), rounded = guess + ROUNDER;
    INTEGER bin = AS_INTEGER(rounded) - AS_INTEGER(ROUNDER);
    return (bin < (INTEGER)bins) & (IS_FLOAT || x >= low) & (fabs(guess - (rounded - ROUNDER)) < sure) ? bin : NOWHERE;
}

// Nearer an edge, the edges decide.
static inline CELL bin_of(Key x, PLACING) {
    CELL evident = evident_bin_of(x, edges, bins, low, high, scale, offset, sure);
    if (evident != NOWHERE || !MAY_HAVE_SLOT(x))
        return evident;
    int bin = clamp(convert_int_sat(GUESS(x)), 0, bins - 1);
    while (x < edges[bin])
        bin--;
    while (bin < bins - 1 && x >= edges[bin + 1])
        bin++;
    return bin;
}

#include "tally/tally.cl"
