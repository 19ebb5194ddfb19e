// A filter's first step marks and counts the elements that pass. Bits past the last element are zeros.
#include "scan/filter_counts.cl"

#if WIDE

typedef uint Total;
static inline Total combine(Total x, Total y) { return x + y; }
#include "device/group_scan.cl"

// Bit k of the result is byte k of `flags`, which is 0 or 1.
static inline uint four_bits(uint flags) {
#ifdef __ENDIAN_LITTLE__
    return flags * 0x10204080 >> 28;
#else
    return flags * 0x01020408 >> 24;
#endif
}

static inline uint sixteen_bits(uint4 flags) {
    return four_bits(flags.s0) | four_bits(flags.s1) << 4 | four_bits(flags.s2) << 8 | four_bits(flags.s3) << 12;
}

// Where a batch's element `k` is, from its first.
#define IN_BATCH(k) ((k) / ADJACENT * ADJACENT * GROUP + (k) % ADJACENT)

// Neighbours test neighbouring elements. Then each work item packs 32 of the answers at a time.
IN_WARPS kernel void mark(global uint *marks, global uint *tallies, long count PARAMETERS) {
    BEGIN_CHECKS;
    local uint4 packed[2 * WORDS];
    local Total room[2 * GROUP];
    local uchar *flags = (local uchar *)packed;
    uint id = get_local_id(0);
    Total own = 0, passed;
    long first = get_group_id(0) * (long)BLOCK;
    if (first + BLOCK <= count) {
        for (long batch = 0; batch < BLOCK; batch += AT_ONCE * GROUP) {
            long at = batch + (long)id * ADJACENT;
            int passes[AT_ONCE];
#pragma unroll
            for (int k = 0; k < AT_ONCE; k++)
                passes[k] = ELEMENT(first + at + IN_BATCH(k));
#pragma unroll
            for (int k = 0; k < AT_ONCE; k++)
                flags[at + IN_BATCH(k)] = passes[k];
        }
    } else {
        for (int at = id; at < BLOCK; at += GROUP)
            flags[at] = first + at < count && ELEMENT(first + at);
    }
    END_CHECKS;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint at = id; at < WORDS; at += GROUP) {
        uint word = sixteen_bits(packed[2 * at]) | sixteen_bits(packed[2 * at + 1]) << 16;
        marks[first / 32 + at] = word;
        own += popcount(word);
    }
    group_scan(own, 0, room, &passed);
    if (id == 0)
        post_count(marks, tallies, passed);
}

#else

kernel void mark(global uint *restrict marks, global uint *tallies, long count PARAMETERS) {
    BEGIN_CHECKS;
    long i = get_global_id(0) * (long)BLOCK, end = min(i + BLOCK, count);
    uint passed = 0;
    for (int at = 0; at < WORDS; at++, i += 32) {
        uint word = 0;
        if (i + 32 <= end) {
            for (int k = 0; k < 32; k++)
                word |= (uint)ELEMENT(i + k) << k;
        } else {
            for (int k = 0; k < end - i; k++)
                word |= (uint)ELEMENT(i + k) << k;
        }
        marks[i / 32] = word;
        passed += popcount(word);
    }
    post_count(marks, tallies, passed);
    END_CHECKS;
}

#endif
