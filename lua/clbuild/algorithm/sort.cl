// One pass of a least-significant-digit radix sort. Each group counts the digits in its share of
// the keys; a scan of the counts gives each group its places; then it moves its keys there.
// Keys are taken as their bits, in the unsigned type KEY.

#define DIGITS 256
#define SIGN ((KEY)((KEY)1 << (8 * sizeof(KEY) - 1)))

#ifdef VALUE_WORD
#define MOVE_VALUE(to, from)                                                                       \
    for (long word = 0; word < VALUE_WORDS; word++)                                                \
    ((global VALUE_WORD *)values_out)[(to) * (long)VALUE_WORDS + word] =                           \
        ((global const VALUE_WORD *)values)[(from) * VALUE_WORDS + word]
#else
#define MOVE_VALUE(to, from)
#endif

static inline uint digit_of(KEY key, int shift) {
#if defined(INFINITY_BITS)
    // The two zeros are equal, and NaNs come last in either direction.
    KEY magnitude = key & ~SIGN;
    KEY rank = key & SIGN ? SIGN - magnitude : SIGN + magnitude;
    rank = magnitude > (KEY)INFINITY_BITS ? (KEY)-1 : DESCENDING ? (KEY)~rank : rank;
#else
    KEY rank = key ^ (IS_SIGNED ? SIGN : 0) ^ (DESCENDING ? (KEY)-1 : 0);
#endif
    return (uint)(rank >> shift) & (DIGITS - 1);
}

#if WIDE

// A CPU gains nothing from it, and PoCL 7.1 gets the unrolled loops wrong.
#if IS_CPU
#define UNROLL
#else
#define UNROLL _Pragma("unroll")
#endif

kernel void count_digits(global PLACE *counts, global const KEY *keys, long count, long share, int shift) {
    local uint tally[DIGITS];
    int id = get_local_id(0);
    long i = get_group_id(0) * share + id, end = min((long)(get_group_id(0) + 1) * share, count);
    tally[id] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (; i + TILE - GROUP < end; i += TILE) {
        KEY own[ITEMS];
        for (int k = 0; k < ITEMS; k++)
            own[k] = keys[i + k * GROUP];
        for (int k = 0; k < ITEMS; k++)
            atomic_inc(&tally[digit_of(own[k], shift)]);
    }
    for (; i < end; i += GROUP)
        atomic_inc(&tally[digit_of(keys[i], shift)]);
    barrier(CLK_LOCAL_MEM_FENCE);
    counts[id * get_num_groups(0) + get_group_id(0)] = tally[id];
}

typedef uint Total;
static inline Total combine(Total x, Total y) { return x + y; }
#include "group_scan.cl"

// A tile is sorted as entries of digit << 16 | position, whatever the size of keys and values.
// Counters are 16 bits, paired: row r has nibble r's count below and nibble r + 8's above. One
// spare word in every 32 keeps a work item's run of 8 off its neighbours' banks.
#define ROWS 8
#define PADDED(at) ((at) + ((at) >> 5))

// A stable sort of the tile by four bits. With ITEMS < 16, a run's 16 counts fit in one ulong.
// PoCL 3.1's compiler crashes if the inlining is left to it.
__attribute__((always_inline)) static inline void
sort_by_nibble(local uint *tile, int shift, local uint *counters, local uint *room) {
    int id = get_local_id(0);
    uint entries[ITEMS];
    ulong counts = 0;
    UNROLL for (int k = 0; k < ITEMS; k++) {
        uint entry = tile[id * ITEMS + k], at = (entry >> shift & 15) * 4;
        entries[k] = entry | (uint)(counts >> at) << 28;
        counts += 1UL << at;
    }
    UNROLL for (int row = 0; row < ROWS; row++)
        counters[PADDED(row * GROUP + id)] = ((uint)counts >> 4 * row & 15) | ((uint)(counts >> 32) >> 4 * row & 15) << 16;
    barrier(CLK_LOCAL_MEM_FENCE);

    local uint *run = counters + PADDED(id * ROWS);
    uint before[ROWS], sum = 0, whole;
    UNROLL for (int k = 0; k < ROWS; k++) {
        before[k] = sum;
        sum += run[k];
    }
    uint start = group_scan(sum, 0, room, &whole);
    start += whole << 16; // the upper nibbles come after all the lower ones
    UNROLL for (int k = 0; k < ROWS; k++)
        run[k] = start + before[k];
    barrier(CLK_LOCAL_MEM_FENCE);

    UNROLL for (int k = 0; k < ITEMS; k++) {
        uint nibble = entries[k] >> shift & 15;
        uint pair = counters[PADDED((nibble & 7) * GROUP + id)];
        tile[(pair >> (nibble & 8) * 2 & 0xffff) + (entries[k] >> 28)] = entries[k] & 0xffffff;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

kernel void move_keys(global KEY *keys_out, global const KEY *restrict keys, global void *values_out,
                      global const void *values, global const PLACE *places, long count, long share, int shift) {
    local uint tile[TILE], counters[PADDED(ROWS * GROUP)], room[2 * GROUP];
    local PLACE next[DIGITS], bases[DIGITS];
    int id = get_local_id(0);
    long first = get_group_id(0) * share, end = min(first + share, count);
    next[id] = places[id * get_num_groups(0) + get_group_id(0)];

    for (; first < end; first += TILE) {
        int size = min(end - first, (long)TILE);
        global const KEY *source = keys + first;
        // Entries past the end have the last digit, so they stay behind all the others.
        UNROLL for (int k = 0; k < ITEMS; k++) {
            int at = k * GROUP + id;
            tile[at] = (at < size ? digit_of(source[at], shift) : DIGITS - 1) << 16 | at;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        sort_by_nibble(tile, 16, counters, room);
        sort_by_nibble(tile, 20, counters, room);

        // The first entry with each digit fixes where that digit's run goes.
        UNROLL for (int k = 0; k < ITEMS; k++) {
            int at = k * GROUP + id;
            uint digit = tile[at] >> 16;
            if (at == 0 || tile[at - 1] >> 16 != digit)
                bases[digit] = next[digit] - at;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL for (int k = 0; k < ITEMS; k++) {
            int at = k * GROUP + id;
            if (at < size) {
                uint digit = tile[at] >> 16, from = tile[at] & 0xffff;
                PLACE to = bases[digit] + at;
                keys_out[to] = source[from];
                MOVE_VALUE(to, first + from);
                if (at == size - 1 || tile[at + 1] >> 16 != digit)
                    next[digit] = to + 1;
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

#else

kernel void count_digits(global PLACE *counts, global const KEY *keys, long count, long share, int shift) {
    long first = get_global_id(0) * share, end = min(first + share, count);
    PLACE tally[DIGITS] = {0};
    for (long i = first; i < end; i++)
        tally[digit_of(keys[i], shift)]++;
    for (int digit = 0; digit < DIGITS; digit++)
        counts[digit * get_global_size(0) + get_global_id(0)] = tally[digit];
}

kernel void move_keys(global KEY *keys_out, global const KEY *restrict keys, global void *values_out,
                      global const void *values, global const PLACE *places, long count, long share, int shift) {
    long first = get_global_id(0) * share, end = min(first + share, count);
    PLACE next[DIGITS];
    for (int digit = 0; digit < DIGITS; digit++)
        next[digit] = places[digit * get_global_size(0) + get_global_id(0)];
    for (long i = first; i < end; i++) {
        KEY key = keys[i];
        PLACE to = next[digit_of(key, shift)]++;
        keys_out[to] = key;
        MOVE_VALUE(to, i);
    }
}

#endif
