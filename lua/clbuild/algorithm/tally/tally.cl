// Combines elements into the cells of `out` that their keys choose. Each key places a row of `inner`
// elements, and an element's LANES go in neighbouring cells. The includer has faults.cl, and defines:
//   Key, KEY_AT(row)    a key, and how to load one
//   SLOT_OF(key, row)   the row of `out` that it chooses, or NOWHERE
//   PLACING             the kernel's parameters that those need
#include "tally/totals.cl"

#if HAS_ROWS
#define ROW_OF(i) ((INDEX)(i) / (INDEX)inner)
#define CELL_IN(slot, i) (((slot) * (CELL)inner + (INDEX)(i) % (INDEX)inner) * STRIDE)
#else
#define ROW_OF(i) (i)
#define CELL_IN(slot, i) ((slot) * STRIDE)
#endif

#define EACH_LANE _Pragma("unroll") for (int lane = 0; lane < LANES; lane++)
#define COMMON long cells, long inner, global uint *record, uint ticket
#define JOIN global OUT *out, global const Total *table, long tables, long pitch, long span, COMMON PARAMETERS

#if SORTS

#include "tally/sorted.cl"

#elif WIDE

#include "tally/atomic.cl"

#else

// Each work item fills a table of its own, in the elements' order. Tables are `pitch` apart.
kernel void tally(global Total *restrict table, long pitch, long share, long count, PLACING, COMMON PARAMETERS) {
    if (get_local_id(0) > 0) // llvmpipe runs idle lanes too, whose loops would use up its limit
        return;
    long first = get_global_id(0) * share, end = min(first + share, count);
    table += get_global_id(0) * pitch;
    for (long cell = 0; cell < cells; cell++)
        table[cell] = 0;
    for (long i = first, row = ROW_OF(first); i < end; row++) {
        long stop = HAS_ROWS ? min((row + 1) * inner, end) : i + 1;
        CELL slot = SLOT_OF(KEY_AT(row), row);
        for (long shift = HAS_ROWS ? ((long)slot - row) * inner : (long)slot - i; slot != NOWHERE && i < stop; i++) {
            global Total *own = table + (i + shift) * STRIDE;
            VALUE value = ELEMENT(i);
            EACH_LANE own[lane] = combine(own[lane], lift(value, lane, i));
        }
        i = stop;
    }
}

// Each work item joins `span` cells of all the tables.
kernel void join(JOIN) {
    long first = get_global_id(0) * span, end = min(first + span, cells);
    for (long cell = first; cell < end; cell++) {
        Total total = table[cell];
        for (long other = 1; other < tables; other++)
            total = combine(total, table[other * pitch + cell]);
        DELIVER(cell, total);
    }
}

#endif
