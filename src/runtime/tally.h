/* Running totals, one for each kind of command on each line of the script. */
#ifndef CLBUILD_TALLY_H
#define CLBUILD_TALLY_H

#include "runtime/model.h"

typedef enum TallyKind { TALLY_KERNEL, TALLY_TRANSFER, TALLY_FENCE, TALLY_WAIT } TallyKind;

typedef struct Totals {
    uint64_t calls;
    uint64_t replayed; /* of those, as a pipeline's steps */
    uint64_t bytes;
    double seconds;
} Totals;

/* What a line's launches have shown so far. See burst.h. */
typedef struct Pace {
    double seconds; /* that the latest took, on average */
    size_t most_items;
    uint64_t launches;
    uint64_t samples; /* since the last that was slow, or larger than any before */
    unsigned slow_count;
} Pace;

struct Tally {
    Tally *next_in_bucket, *older;
    TallyKind kind;
    bool is_algorithm;
    uint64_t last_call; /* the number of the call that it last counted */
    Totals totals;
    Pace pace;
    const char *where; /* empty if unknown */
    char name[];
};

enum { TALLY_BUCKETS = 1024 };

typedef struct Tallies {
    Tally *newest;
    Tally *buckets[TALLY_BUCKETS];
} Tallies;

/* Adds one if there is none. It lasts until tallies_free. Returns NULL if memory has run out. */
Tally *tallies_find(Tallies *tallies, TallyKind kind, const char *name, const char *where);

void tallies_free(Tallies *tallies);

#endif
