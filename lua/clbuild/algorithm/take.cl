// out[i] = in[positions[i]], where a negative position counts from the end. A stray one is noted.

kernel void take(global WORD *out, global const WORD *in, global const POSITION *positions,
                 global int *has_strays, long count, long length) {
    long first = get_group_id(0) * (long)TILE, end = min(first + TILE, count);
    bool is_stray = false;
    for (long i = first + get_local_id(0); i < end; i += GROUP) {
        POSITION position = positions[i];
        ulong at = position < 0 ? position + length : position;
        is_stray |= at >= length;
        out[i] = in[at < length ? at : 0];
    }
    if (is_stray)
        atomic_or(has_strays, 1);
}
