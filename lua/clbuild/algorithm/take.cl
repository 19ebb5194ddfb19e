// out[i] = in[positions[i]], where a negative position counts from the end. A stray one is noted.

kernel void take(global WORD *restrict out, global const WORD *restrict in,
                 global const POSITION *restrict positions, global int *has_strays, long count, long length) {
    long first = get_group_id(0) * (long)TILE + get_local_id(0), end = min(first + TILE - GROUP + 1, count);
    bool is_stray = false;
    for (long i = first; i < end; i += GROUP) {
        ulong at = positions[i] < 0 ? positions[i] + length : positions[i];
        is_stray |= at >= length;
        out[i] = in[at < length ? at : 0];
    }
    if (is_stray)
        atomic_or(has_strays, 1);
}
