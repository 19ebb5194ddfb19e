// The bin of each element, for a tally.
#include "device/faults.cl"

typedef COMPARED Key;

// `bins` leaves out any that lie beyond the type.
#define PLACING global const Key *edges, int bins, COMPARED low, COMPARED high, REAL scale, REAL offset, REAL sure
#define PLACED edges, bins, low, high, scale, offset, sure
#define SLOT_OF(key, row) bin_of(key, PLACED)
#define QUICK_SLOT_OF(key, row) evident_bin_of(key, PLACED)
#define IS_DOUBTFUL(key) is_near_edge(key, PLACED)

// A value's place in bins, from the middle of the first.
#define GUESS(x) (DISTANCE(x, low) * scale + offset - 0.5f)

// Adding this leaves a small number's nearest integer in the low bits, at far less cost than a conversion.
#define ROUNDER (sizeof(REAL) == 8 ? (REAL)0x1.8p52f : 0x1.8p23f)

// Arithmetic can be trusted within `sure` of a bin's middle. The last bin also has `high`, which an integer's
// offset may move past the edge.
static inline bool is_near_edge(Key x, PLACING) {
    REAL guess = GUESS(x), rounded = guess + ROUNDER;
    return !(fabs(guess - (rounded - ROUNDER)) < sure) | (!IS_FLOAT & (x == high));
}

static inline CELL evident_bin_of(Key x, PLACING) {
    INTEGER bin = AS_INTEGER(GUESS(x) + ROUNDER) - AS_INTEGER(ROUNDER);
    return (bin < (INTEGER)bins) & (IS_FLOAT | (x >= low)) & !is_near_edge(x, PLACED) ? bin : NOWHERE;
}

// Near an edge, the edges decide.
static inline CELL bin_of(Key x, PLACING) {
    CELL evident = evident_bin_of(x, PLACED);
    if (evident != NOWHERE)
        return evident;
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

#include "tally/tally.cl"
