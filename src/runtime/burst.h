/* Where timing a launch costs more than making it, a profile only samples the launches of a line
 * that has proved quick. The others go in bursts, and count as long as the samples were.
 *
 * A marker ends each burst, and so times it as a whole. That shows a launch which was slow after
 * all, unless the host paused until it had ended. */
#ifndef CLBUILD_BURST_H
#define CLBUILD_BURST_H

#include "runtime/busy.h"
#include "runtime/tally.h"

typedef struct Burst Burst;

typedef struct Bursts {
    /* Their one queue, which is in order, and where their times go. */
    const Queue *queue;
    Tallies *tallies;
    Busy *busy;

    Burst *open;
    Burst *oldest, *newest; /* linked: those that are closed, and have not been seen to end */
    cl_event latest;        /* of the last command that has one */
    double last_launch_at;
} Bursts;

/* Notes how long one of a line's launches took. */
void pace_note(Pace *pace, double seconds);

/* Whether a launch that needs no event of its own is to go without one, in the open burst. */
bool burst_admits(Bursts *bursts, Pace *pace, size_t work_items);

/* Adds that launch, once the driver has taken it. */
void burst_add(Bursts *bursts, Tally *tally);

/* Ends the open burst, if there is one. It must come before any timed command, and any wait. */
void burst_close(Bursts *bursts);

/* Notes a timed command in the queue, which the next burst cannot start before. */
void bursts_follow(Bursts *bursts, cl_event event);

/* Adds the times of those that have ended to their tallies. */
void bursts_collect(Bursts *bursts);

void bursts_free(Bursts *bursts);

#endif
