/* Arrays that grow on the C heap. */
#ifndef CLBUILD_GROW_H
#define CLBUILD_GROW_H

#include "base/prelude.h"

/* Makes room for item number `count`. Returns the array, or NULL if memory has run out. */
static inline void *grow(void *items, size_t count, size_t *capacity, size_t item_size) {
    if (count < *capacity)
        return items;
    size_t larger = count < 8 ? 16 : 2 * count;
    items = realloc(items, larger * item_size);
    if (items)
        *capacity = larger;
    return items;
}

#endif
