// Scans in three steps, which keep the elements' order and need no group to wait for another:
// the total of each tile, what comes before each tile, then each element's own result.
#include "monoid.cl"

// With KEPT, a filter: the elements are 0 or 1, and the scan says where each 1's source goes.
#ifdef KEPT
#define EMIT(i, before, after)                                                                     \
    if ((after) != (before))                                                                       \
    out[before] = ((global const KEPT *)in_x)[i]
#define TARGET KEPT
#elif defined(JOIN)
#define EMIT(i, before, after)                                                                     \
    if ((i) + 1 == count || STARTS((i) + 1))                                                       \
    STORE((after).value, (after).starts - 1, out)
#define TARGET OUT
#else
#define EMIT(i, before, after) STORE(lower(EXCLUSIVE ? (before) : (after)), i, out)
#define TARGET OUT
#endif

#if HAS_IDENTITY
kernel void identity_twice(global VALUE *result, VALUE identity) {
    if (get_global_id(0) == 0)
        *result = operate(identity, identity);
}
#endif

#if WIDE

#include "group_scan.cl"

// Neighbours load neighbouring elements; then each work item owns a run of ITEMS. That number is
// odd, so the runs start in different banks.
#define LOAD_TILE(first, source)                                                                   \
    if ((first) + TILE <= count) {                                                                 \
        _Pragma("unroll") for (int k = 0; k < ITEMS; k++)                                          \
            tile[k * GROUP + id] = source((first) + k * GROUP + id);                               \
    } else {                                                                                       \
        for (int at = id; at < TILE; at += GROUP)                                                  \
            tile[at] = (first) + at < count ? source((first) + at) : nothing;                      \
    }                                                                                              \
    barrier(CLK_LOCAL_MEM_FENCE)

static inline Total run_total(local const Total *run) {
    Total total = run[0];
    for (int k = 1; k < ITEMS; k++)
        total = combine(total, run[k]);
    return total;
}

// Makes the tile its own inclusive scan, and returns its total.
static inline Total scan_tile(local Total *tile, local Total *room, Total nothing) {
    local Total *run = tile + get_local_id(0) * ITEMS;
    Total whole, running = group_scan(run_total(run), nothing, room, &whole);
    for (int k = 0; k < ITEMS; k++)
        run[k] = running = combine(running, run[k]);
    barrier(CLK_LOCAL_MEM_FENCE);
    return whole;
}

kernel void tile_totals(global void *totals, VALUE identity, long count PARAMETERS) {
    local Total tile[TILE], room[2 * GROUP];
    int id = get_local_id(0);
    Total nothing = neutral(identity), whole;
    LOAD_TILE(get_group_id(0) * (long)TILE, LIFTED);
    group_scan(run_total(tile + id * ITEMS), nothing, room, &whole);
    if (id == 0)
        ((global Total *)totals)[get_group_id(0)] = whole;
}

#define TOTAL(i) ((global Total *)totals)[i]

kernel void scan_totals(global RESULT *result, global void *totals, VALUE identity, long count) {
    local Total tile[TILE], room[2 * GROUP];
    int id = get_local_id(0);
    Total nothing = neutral(identity), carry = nothing;
    for (long first = 0; first < count; first += TILE) {
        LOAD_TILE(first, TOTAL);
        Total whole = scan_tile(tile, room, nothing);
        for (int at = id; at < TILE && first + at < count; at += GROUP)
            TOTAL(first + at) = at > 0 ? combine(carry, tile[at - 1]) : carry;
        carry = combine(carry, whole);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (id == 0)
        *result = lower(carry);
}

kernel void scan_tiles(global TARGET *out, global void *totals, VALUE identity, long count PARAMETERS) {
    local Total tile[TILE], room[2 * GROUP];
    int id = get_local_id(0);
    long first = get_group_id(0) * (long)TILE;
    Total nothing = neutral(identity), carry = TOTAL(get_group_id(0));
    LOAD_TILE(first, LIFTED);
    scan_tile(tile, room, nothing);
#pragma unroll
    for (int k = 0; k < ITEMS; k++) {
        int at = k * GROUP + id;
        if (first + at < count) {
            Total before = at > 0 ? combine(carry, tile[at - 1]) : carry;
            EMIT(first + at, before, combine(carry, tile[at]));
        }
    }
}

#else

// Each block is scanned from nothing, so only one combine in BLOCK waits for the one before.
#define BLOCK 8

kernel void tile_totals(global void *totals, VALUE identity, long count PARAMETERS) {
    long i = get_global_id(0) * (long)TILE, end = min(i + TILE, count);
    Total total = neutral(identity);
    for (; i + BLOCK <= end; i += BLOCK) {
        Total block = LIFTED(i);
#pragma unroll
        for (int k = 1; k < BLOCK; k++)
            block = combine(block, LIFTED(i + k));
        total = combine(total, block);
    }
    for (; i < end; i++)
        total = combine(total, LIFTED(i));
    ((global Total *)totals)[get_global_id(0)] = total;
}

// In runs, so that a float total is never much larger than what is added to it.
kernel void scan_totals(global RESULT *result, global void *memory, VALUE identity, long count) {
    global Total *totals = memory;
    Total carry = neutral(identity);
    for (long first = 0; first < count; first += 64) {
        Total running = neutral(identity);
        for (long i = first; i < min(first + 64, count); i++) {
            Total own = totals[i];
            totals[i] = combine(carry, running);
            running = combine(running, own);
        }
        carry = combine(carry, running);
    }
    totals[count] = carry;
    *result = lower(carry);
}

#ifdef KEPT

// A branch on the condition would often be mispredicted, so every element is stored, and the next
// overwrites one that fails. The loop ends with the tile's last place, which keeps it out of others'.
kernel void scan_tiles(global TARGET *out, global void *totals, VALUE identity, long count PARAMETERS) {
    long i = get_global_id(0) * (long)TILE, end = min(i + TILE, count);
    global Total *places = (global Total *)totals + get_global_id(0);
    long place = places[0], limit = places[1];
    for (; place + BLOCK <= limit && i + BLOCK <= end; i += BLOCK) {
#pragma unroll
        for (int k = 0; k < BLOCK; k++) {
            int is_kept = ELEMENT(i + k);
            out[place] = ((global const KEPT *)in_x)[i + k];
            place += is_kept;
        }
    }
    for (; place < limit && i < end; i++) {
        int is_kept = ELEMENT(i);
        out[place] = ((global const KEPT *)in_x)[i];
        place += is_kept;
    }
}

#else

kernel void scan_tiles(global TARGET *out, global void *totals, VALUE identity, long count PARAMETERS) {
    long i = get_global_id(0) * (long)TILE, end = min(i + TILE, count);
    Total carry = ((global Total *)totals)[get_global_id(0)], running = neutral(identity);
    for (; i + BLOCK <= end; i += BLOCK) {
        Total base = combine(carry, running), before = base, block;
#pragma unroll
        for (int k = 0; k < BLOCK; k++) {
            block = k == 0 ? LIFTED(i) : combine(block, LIFTED(i + k));
            Total after = combine(base, block);
            EMIT(i + k, before, after);
            before = after;
        }
        running = combine(running, block);
    }
    for (; i < end; i++) {
        Total before = combine(carry, running);
        running = combine(running, LIFTED(i));
        EMIT(i, before, combine(carry, running));
    }
}

#endif

#endif
