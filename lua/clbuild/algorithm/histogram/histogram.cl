// The bin of each element, for a tally.
#include "device/faults.cl"

typedef COMPARED Key;

// `bins` leaves out any that lie beyond the type.
#define PLACING global const Key *edges, int bins, COMPARED low, COMPARED high, REAL scale, REAL offset, REAL doubt
#define SLOT_OF(key, row) bin_of(key, edges, bins, low, high, scale, offset, doubt)

// A value's place in bins, from the middle of the first.
#define GUESS(x) (DISTANCE(x, low) * scale + (offset - 0.5f))

#if WALKS

// The guess may be several bins out, so it is only where the search starts.
static inline CELL bin_of(Key x, PLACING) {
    if (!(x >= low && x <= high))
        return NOWHERE;
    REAL guess = GUESS(x);
    int bin = guess > 0 ? (guess < bins - 1 ? (int)guess : bins - 1) : 0; // convert_int_sat is slow on PoCL
    while (x < edges[bin])
        bin--;
    while (bin < bins - 1 && x >= edges[bin + 1])
        bin++;
    return bin;
}

#else

// Adding this leaves a small number's nearest integer in the low bits, at far less cost than a conversion.
#define ROUNDER (sizeof(REAL) == 8 ? (REAL)0x1.8p52f : 0x1.8p23f)

// The guess is right to within `doubt`. If an edge is that near, one comparison with it decides.
static inline CELL bin_of(Key x, PLACING) {
    REAL guess = GUESS(x), rounded = guess + ROUNDER, past_middle = guess - (rounded - ROUNDER);
    INTEGER bin = AS_INTEGER(rounded) - AS_INTEGER(ROUNDER);
    if ((bin < (INTEGER)bins) & (fabs(past_middle) < 0.5f - doubt) & (IS_FLOAT | (x >= low)))
        return bin;
    uint nearest = min((uint)bin + (past_middle > 0), bins - 1u); // the last bin also has `high`
    return (x >= low) & (x <= high) ? nearest - (x < edges[nearest]) : NOWHERE;
}

#endif

#include "tally/tally.cl"
