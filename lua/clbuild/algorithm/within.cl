// The index if it is in bounds. Otherwise 0, and the first such work item notes the input and the index.
static inline long clbuild_within(long index, long count, int input, global const long *stray) {
    if (index >= 0 && index < count)
        return index;
    if (atomic_cmpxchg((volatile global int *)stray, 0, input) == 0)
        ((global long *)stray)[1] = index;
    return 0;
}
