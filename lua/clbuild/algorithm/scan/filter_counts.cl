// What a filter's first step leaves for its second, in one buffer: a bit for each element in words of 32,
// then the number that pass in each block, then the same for each section of so many blocks.
// A group takes one block.

#define WORDS (BLOCK / 32)
#define BLOCKS ((long)get_num_groups(0))
#define COUNTS(marks) ((marks) + BLOCKS * WORDS)
#define SECTIONS(marks) (COUNTS(marks) + BLOCKS)

// `tallies` is zeros, and is left so. One word has both a section's count and its blocks that have come,
// so the last of them knows the total, and none waits.
static inline void post_count(global uint *marks, global uint *tallies, uint passed) {
    long block = get_group_id(0), section = block / SECTION;
    uint arrival = 2 * BLOCK * SECTION, members = min(BLOCKS - section * SECTION, (long)SECTION);
    uint tally = atomic_add(tallies + section, arrival + passed) + arrival + passed;
    COUNTS(marks)[block] = passed;
    if (tally / arrival == members) {
        SECTIONS(marks)[section] = tally % arrival;
        atomic_xchg(tallies + section, 0);
    }
}

// This work item's share of the number that pass before the block.
static inline ulong passed_before(global const uint *marks, long block) {
    long id = get_local_id(0), section = block / SECTION;
    ulong passed = 0;
    for (long earlier = id; earlier < section; earlier += GROUP)
        passed += SECTIONS(marks)[earlier];
    for (long earlier = section * SECTION + id; earlier < block; earlier += GROUP)
        passed += COUNTS(marks)[earlier];
    return passed;
}
