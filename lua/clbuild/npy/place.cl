// Moves a part of a file to its place, for a file that is big-endian or in Fortran's order.
// `axes` has a size and a stride for each, the file's fastest first.
kernel void place(global WORD *out, global const WORD *part, long first, global const long2 *axes, int rank) {
    long rest = first + get_global_id(0), to = 0;
    for (int axis = 0; axis < rank - 1; axis++) {
        to += rest % axes[axis].x * axes[axis].y;
        rest /= axes[axis].x;
    }
    to += rest * axes[rank - 1].y;

    WORD word = part[get_global_id(0)], swapped = 0;
    for (uint byte = 0; byte < sizeof word; byte++)
        swapped = (ulong)swapped << 8 | (word >> 8 * byte & 0xFF);
    out[to] = SWAP ? swapped : word;
}
