// The wide form of tally.cl, which combines in any order. With LOCAL_CELLS, each group fills a table in local
// memory, which has `copies` of each cell so that few work items collide. If that has all the cells, the
// group leaves it for `join`. If not, it SPILLS: the groups share `tables` of zeros in global memory.

#if TOTAL_BYTES == 8
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define BITS ulong
#define AS_BITS as_ulong
#define ATOMIC(name) atom_##name
#else
#define BITS uint
#define AS_BITS as_uint
#define ATOMIC(name) atomic_##name
#endif

#if ADDS && !OUT_IS_FLOAT
#define MERGE(space, cell, total) ATOMIC(add)(cell, total)
#elif !ADDS && TOTAL_BYTES == 4
#define MERGE(space, cell, total) atomic_max(cell, total)
#else
#define MERGE(space, cell, total)                                                                  \
    volatile space BITS *word = (volatile space BITS *)(cell);                                     \
    for (BITS seen = 0, expected = 1; seen != expected;) {                                         \
        BITS wanted = AS_BITS(combine(AS_TOTAL(expected = seen), total));                          \
        seen = wanted == expected ? expected : ATOMIC(cmpxchg)(word, expected, wanted);            \
    }
#endif

#if PTX_ADDS_DOUBLES && ADDS && OUT_IS_FLOAT && TOTAL_BYTES == 8
static inline void merge_local(local Total *cell, Total total) {
    __asm__ volatile("red.shared.add.f64 [%0], %1;" ::"l"(cell), "d"(total) : "memory");
}
static inline void merge_global(global Total *cell, Total total) {
    __asm__ volatile("red.global.add.f64 [%0], %1;" ::"l"(cell), "d"(total));
}
#else
static inline void merge_local(local Total *cell, Total total) { MERGE(local, cell, total); }
static inline void merge_global(global Total *cell, Total total) { MERGE(global, cell, total); }
#endif

#if HOLDS
// A work item holds on to its latest cell, so that equal or sorted keys do not all queue for it.
#define FLUSH                                                                                      \
    EACH_LANE {                                                                                    \
        if (LOCAL_CELLS && (!SPILLS || held + lane < LOCAL_CELLS))                                 \
            merge_local(near + ((int)held + lane) * copies + copy, totals[lane]);                  \
        else                                                                                       \
            merge_global(table + held + lane, totals[lane]);                                       \
    }
#define TAKE(slot, value, i)                                                                       \
    {                                                                                              \
        CELL cell = slot == NOWHERE ? NOWHERE : CELL_IN(slot, i);                                  \
        if (cell != held && held != NOWHERE)                                                       \
            FLUSH                                                                                  \
        EACH_LANE totals[lane] = cell == held ? combine(totals[lane], lift(value, lane, i)) : lift(value, lane, i); \
        held = cell;                                                                               \
    }
#else
// Merging nothing into the first cell costs less than a branch.
#define TAKE(slot, value, i)                                                                       \
    EACH_LANE merge_local(near + ((slot == NOWHERE ? 0 : (int)CELL_IN(slot, i)) + lane) * copies + copy, \
                          slot == NOWHERE ? 0 : lift(value, lane, i));
#endif

kernel void tally(global Total *table, uint tables, int copies, long share, long count, PLACING, COMMON PARAMETERS) {
    int id = get_local_id(0), copy = id & (copies - 1), near_cells = min(cells, (long)LOCAL_CELLS);
    table += (uint)get_group_id(0) % tables * cells;
    local Total near[LOCAL_CELLS ? LOCAL_CELLS : 1];
    for (int cell = id; cell < near_cells * copies; cell += GROUP)
        near[cell] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    long i = get_group_id(0) * share + id, end = min(i - id + share, count);
#if HOLDS
    CELL held = NOWHERE;
    Total totals[LANES] = {0};
#endif
    for (; i + TILE - GROUP < end; i += TILE) {
        Key keys[ITEMS];
        VALUE values[ITEMS];
        UNROLL for (int k = 0; k < ITEMS; k++)
            keys[k] = KEY_AT(ROW_OF(i + k * GROUP)), values[k] = ELEMENT(i + k * GROUP);
        UNROLL for (int k = 0; k < ITEMS; k++) {
            CELL slot = SLOT_OF(keys[k], ROW_OF(i + k * GROUP));
            TAKE(slot, values[k], i + k * GROUP)
        }
    }
    for (; i < end; i += GROUP) {
        CELL slot = SLOT_OF(KEY_AT(ROW_OF(i)), ROW_OF(i));
        TAKE(slot, ELEMENT(i), i)
    }
#if HOLDS
    if (held != NOWHERE)
        FLUSH
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int cell = id; cell < near_cells; cell += GROUP) {
        Total total = 0;
        for (int k = 0; k < copies; k++)
            total = combine(total, near[cell * copies + ((copy + k) & (copies - 1))]);
        if (!SPILLS)
            table[cell] = total;
        else if (total != 0)
            merge_global(table + cell, total);
    }
}

// Each group joins `span` cells of all the tables, and its work items share the tables out.
kernel void join(JOIN) {
    enum { AT_ONCE = 8 };
    local Total parts[GROUP];
    int id = get_local_id(0), sharers = GROUP / (int)span;
    long cell = get_group_id(0) * span + id % (int)span;
    Total total = 0;
    for (int first = id / (int)span; first < tables && cell < cells; first += AT_ONCE * sharers) {
        Total found[AT_ONCE];
        UNROLL for (int k = 0; k < AT_ONCE; k++)
            found[k] = first + k * sharers < tables ? table[(first + k * sharers) * pitch + cell] : 0;
        UNROLL for (int k = 0; k < AT_ONCE; k++)
            total = combine(total, found[k]);
    }
    parts[id] = total;
    for (int half_way = GROUP / 2; half_way > 0; half_way /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < half_way && half_way >= span)
            parts[id] = total = combine(total, parts[id + half_way]);
    }
    if (id < span && cell < cells) {
        DELIVER(cell, total);
    }
}
