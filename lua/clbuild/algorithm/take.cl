// out[i] = in[positions[i]], where a negative position counts from the end. A stray one is noted.

// The loads that a work item has in flight.
#define BATCH (WIDE ? ITEMS : 1)

kernel void take(global WORD *out, global const WORD *in, global const POSITION *positions,
                 global int *has_strays, long count, long length) {
    long first = get_group_id(0) * (long)TILE, end = min(first + TILE, count);
    bool is_stray = false;
    for (long i = first + get_local_id(0); i < end; i += BATCH * GROUP) {
        WORD words[BATCH];
        for (int k = 0; k < BATCH; k++) {
            POSITION position = positions[min(i + k * GROUP, end - 1)];
            ulong at = position < 0 ? position + length : position;
            is_stray |= at >= length;
            words[k] = in[at < length ? at : 0];
        }
        for (int k = 0; k < BATCH; k++)
            if (i + k * GROUP < end)
                out[i + k * GROUP] = words[k];
    }
    if (is_stray)
        atomic_or(has_strays, 1);
}
