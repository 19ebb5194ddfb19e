// A filter's second step moves the marked elements, and reads no others.
#include "scan/filter_counts.cl"

#define LOWEST_BIT(word) popcount(~(word) & ((word) - 1))
#define MOVE global KEPT *restrict out, global const KEPT *restrict source, global const uint *marks

#if WIDE

typedef ulong Total;
static inline Total combine(Total x, Total y) { return x + y; }
#include "device/group_scan.cl"

#define OWN_WORDS (WORDS / GROUP)

// The marked positions are listed first, so that every work item then has something to move.
IN_WARPS kernel void move(MOVE) {
    local Total room[2 * GROUP];
    long block = get_num_groups(0) - 1 - get_group_id(0); // the last may still be in the cache
    uint id = get_local_id(0), words[OWN_WORDS], own = 0;
    for (int k = 0; k < OWN_WORDS; k++)
        own += popcount(words[k] = marks[block * WORDS + id * OWN_WORDS + k]);
    Total both; // one scan gives the places within the block, and in its high bits the block's own
    uint place = (ushort)group_scan(passed_before(marks, block) << 16 | own, 0, room, &both), kept = (ushort)both;
    out += both >> 16, source += block * BLOCK;
    local ushort chosen[BLOCK];
    for (int k = 0; k < OWN_WORDS; k++)
        for (uint word = words[k]; word; word &= word - 1)
            chosen[place++] = (id * OWN_WORDS + k) * 32 + LOWEST_BIT(word);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int at = id, last = (int)kept - 1; at <= last; at += AT_ONCE * GROUP) {
        KEPT moved[AT_ONCE];
#pragma unroll
        for (int k = 0; k < AT_ONCE; k++)
            moved[k] = source[chosen[min(at + k * GROUP, last)]];
#pragma unroll
        for (int k = 0; k < AT_ONCE; k++)
            if (at + k * GROUP <= last)
                out[at + k * GROUP] = moved[k];
    }
}

#else

kernel void move(MOVE) {
    long block = get_global_id(0), place = passed_before(marks, block);
    for (long at = block * WORDS; at < (block + 1) * WORDS; at += 2)
        for (ulong word = upsample(marks[at + 1], marks[at]); word; word &= word - 1)
            out[place++] = source[at * 32 + LOWEST_BIT(word)];
}

#endif
