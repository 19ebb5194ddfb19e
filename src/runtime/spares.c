#include "runtime/spares.h"

#include "runtime/release.h"

enum { SMALLEST_SPARE = 64 << 10, MOST_SPARE_BYTES = 1 << 30 };

bool spares_offer(Context *context, cl_mem handle, size_t bytes) {
    size_t total = bytes;
    for (size_t i = 0; i < context->spare_count; i++)
        total += context->spares[i].bytes;
    if (bytes < SMALLEST_SPARE || context->spare_count == COUNT_OF(context->spares) ||
        total > MOST_SPARE_BYTES || total > context->devices->allocation_bytes / 4)
        return false;
    context->spares[context->spare_count++] = (Spare){handle, bytes};
    return true;
}

cl_mem spares_take(Context *context, size_t bytes) {
    for (size_t i = 0; i < context->spare_count; i++) {
        Spare spare = context->spares[i];
        if (spare.bytes == bytes) {
            context->spares[i] = context->spares[--context->spare_count];
            return spare.handle;
        }
    }
    return NULL;
}

void spares_make_way(Context *context, size_t bytes) {
    if (bytes >= SMALLEST_SPARE)
        spares_free(context);
}

void spares_free(Context *context) {
    while (context->spare_count > 0) {
        Spare spare = context->spares[--context->spare_count];
        release_memory(spare.handle);
        context->bytes_freed += spare.bytes;
    }
}
