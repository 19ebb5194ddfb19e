// Adds a run of elements to a Total, by one work item with vector units. `centre` is for a variance's
// second pass.

// With BY_ROWS the expression needs its indices along each axis, and a run stays within one row, where
// those take no division.
#if BY_ROWS
#define IN_ROW(i) ELEMENT_AT(i, (INDEX)row, (INDEX)((i) - row * ROW))
#else
#define IN_ROW(i) ELEMENT(i)
#endif

// The run is not empty. `sum` is a pointer since Oclgrind cannot run some structs that are returned.
#define RUN Total *sum, long row, long i, long end, Total centre

#if defined(BEATS) && !WRITES

#define BLOCK 512

// Keeping a position would stop the loop from being vectorised, so it only finds the best block.
// That evaluates some elements twice, which an expression that writes cannot bear.
static inline void add_row(RUN HELPER_PARAMETERS) {
    BEGIN_CHECKS;
    if (end - i > BLOCK) {
        long best_block = i;
        RANK best = rank_of(IN_ROW(i));
        for (; i < end; i += BLOCK) {
            RANK top = best;
            for (long k = i, stop = min(i + BLOCK, end); k < stop; k++) {
                RANK rank = rank_of(IN_ROW(k));
                top = rank > top ? rank : top;
            }
            best_block = top > best ? i : best_block;
            best = top;
        }
        i = best_block;
        end = min(i + BLOCK, end);
    }
    long found = i;
    for (RANK best = rank_of(IN_ROW(i)); i < end; i++) {
        RANK rank = rank_of(IN_ROW(i));
        found = rank > best ? i : found;
        best = rank > best ? rank : best;
    }
    END_CHECKS;
    *sum = combine(*sum, AS_TOTAL(IN_ROW(found), found));
}

#elif defined(MOMENTS)

#define BLOCK 256

// Each block is taken around the value before it. The pragma lets the compiler split the sums into lanes.
static inline void add_row(RUN HELPER_PARAMETERS) {
    BEGIN_CHECKS;
    while (i < end) {
        Total block = extend(NOTHING, IN_ROW(i));
        long stop = min(++i + BLOCK, end);
        block.count += stop - i;
#if !SHORT_ROW
#pragma clang loop vectorize(enable)
#endif
        for (; i < stop; i++) {
            double deviation = deviation_of(IN_ROW(i), block.centre);
            block.sum += deviation;
            block.squares += deviation * deviation;
        }
        *sum = sum->count == 0 ? block : combine(*sum, block);
    }
    END_CHECKS;
}

#elif defined(ADD) && IS_INVOLVED

// An expression with branches, stores or checks is vectorised only in a plain loop. The pragma lets the
// compiler split the total into lanes, in an order that is fixed once the kernel is built.
static inline void add_row(RUN HELPER_PARAMETERS) {
    BEGIN_CHECKS;
    Total total = *sum;
#pragma clang loop vectorize(enable)
    for (; i < end; i++)
        total = combine(total, AS_TOTAL(IN_ROW(i), i));
    END_CHECKS;
    *sum = total;
}

#else

// Independent totals, which the compiler keeps in vector registers.
#define LANES 16

static inline void add_row(RUN HELPER_PARAMETERS) {
    BEGIN_CHECKS;
    Total lanes[LANES], total = *sum;
    if (end - i < LANES) {
        for (; i < end; i++)
            total = combine(total, AS_TOTAL(IN_ROW(i), i));
    } else {
        for (int k = 0; k < LANES; k++)
            lanes[k] = NOTHING;
        for (; i + LANES <= end; i += LANES) {
#pragma unroll
            for (int k = 0; k < LANES; k++)
                lanes[k] = combine(lanes[k], AS_TOTAL(IN_ROW(i + k), i + k));
        }
        for (; i < end; i++)
            total = combine(total, AS_TOTAL(IN_ROW(i), i));
        for (int k = 0; k < LANES; k++)
            total = combine(total, lanes[k]);
    }
    END_CHECKS;
    *sum = total;
}

#endif

static inline void add_run(Total *sum, long i, long end, Total centre HELPER_PARAMETERS) {
#if BY_ROWS
    for (long row = i < end ? i / ROW : 0; i < end; i = ++row * ROW)
        add_row(sum, row, i, min(end, (row + 1) * ROW), centre ARGUMENTS);
#else
    if (i < end)
        add_row(sum, 0, i, end, centre ARGUMENTS);
#endif
}
