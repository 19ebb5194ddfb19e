// All that differs between GPUs. A warp is WARP neighbouring work items, which on most can work
// together without stopping their group. The whole group must make each call, in the same order.
//   warp_barrier()             the warp's writes to local memory are done, and seen by all of it
//   warp_peers(byte, masks)    a bit for each of the warp's work items that gave this byte; also a
//                              warp_barrier. `masks` is 256 zeros for each warp, as it is again
//                              after the next warp_barrier
//   peek(word)                 a word of global memory that another group may be changing

#define WARP (GROUP < 32 ? GROUP : 32)
#define LANE ((int)get_local_id(0) % WARP)

// PoCL 3.1's compiler can crash if it is left to inline a function with a barrier.
#define INLINED __attribute__((always_inline))

#if HAS_PTX && GROUP >= 32

#define IN_WARPS
#define HAS_VOTES 1
static inline void warp_barrier(void) { __asm__ volatile("bar.warp.sync -1;" ::: "memory"); }
static inline uint warp_votes(uint vote) {
    uint votes;
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }"
                     : "=r"(votes) : "r"(vote));
    return votes;
}

#elif HAS_SUB_GROUPS && GROUP >= 32

#define IN_WARPS __attribute__((intel_reqd_sub_group_size(32)))
#define HAS_VOTES 1
INLINED static inline void warp_barrier(void) { sub_group_barrier(CLK_LOCAL_MEM_FENCE); }
INLINED static inline uint warp_votes(uint vote) { return sub_group_ballot(vote).x; }

#else

#define IN_WARPS
#define HAS_VOTES 0
INLINED static inline void warp_barrier(void) { barrier(CLK_LOCAL_MEM_FENCE); }

#endif

INLINED static inline uint warp_peers(uint byte, local uint *masks) {
#if HAS_VOTES
    uint peers = ~0u;
#pragma unroll
    for (uint bit = 1; bit < 256; bit *= 2) {
        uint votes = warp_votes(byte & bit);
        peers &= byte & bit ? votes : ~votes;
    }
    warp_barrier();
#else
    local uint *mask = masks + get_local_id(0) / WARP * 256 + byte;
    atomic_or(mask, 1u << LANE);
    warp_barrier();
    uint peers = *mask;
    warp_barrier();
    if (peers >> LANE == 1)
        *mask = 0;
#endif
    return peers;
}

// Only PTX promises that a volatile load passes by the unit's own cache.
static inline uint peek(volatile global uint *word) { return HAS_PTX ? *word : atomic_or(word, 0); }

// How often a group peeks for another's result before it does that work itself.
#define PATIENCE 256
