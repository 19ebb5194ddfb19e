#include "runtime/burst.h"

#include "os/clock.h"
#include "runtime/task.h"

/* An event adds little to a launch that is longer than this, or that follows such a pause. */
#define QUICK_SECONDS 40e-6
#define PAUSE_SECONDS 100e-6

/* One launch as long as this is more than noise, and too much for samples to stand in for. */
#define SLOW_SECONDS 1e-3

/* The period is prime, so that it samples all the kernels of an algorithm in turn. */
enum { LAUNCHES_TO_PROVE = 64, SAMPLE_PERIOD = 61, BURST_LAUNCHES = 32 };

struct Burst {
    Burst *next;
    cl_event before, marker;
    double opened_at, closed_at; /* on the host's clock */
    size_t count;
    Tally *tallies[BURST_LAUNCHES];
};

/* Each slow launch doubles the proof, so a line that is slow now and then is timed throughout. */
static void note_slow(Pace *pace) {
    pace->slow_count += pace->samples > 0 && pace->slow_count < 16;
    pace->samples = 0;
}

void pace_note(Pace *pace, double seconds) {
    if (seconds > SLOW_SECONDS) {
        note_slow(pace);
        return;
    }
    uint64_t weight = ++pace->samples < LAUNCHES_TO_PROVE ? pace->samples : LAUNCHES_TO_PROVE;
    pace->seconds += (seconds - pace->seconds) / (double)weight;
}

static bool is_proved_quick(const Pace *pace) {
    return pace->samples >= (uint64_t)LAUNCHES_TO_PROVE << pace->slow_count &&
           pace->seconds <= QUICK_SECONDS;
}

bool burst_admits(Bursts *bursts, Pace *pace, size_t work_items) {
    double now = monotonic_seconds(), pause = now - bursts->last_launch_at;
    bursts->last_launch_at = now;
    if (work_items > pace->most_items) {
        pace->most_items = work_items;
        pace->samples = 0;
    }
    if (++pace->launches % SAMPLE_PERIOD == 0 || !is_proved_quick(pace) || pause > PAUSE_SECONDS)
        return false;
    if (!bursts->open && (bursts->open = calloc(1, sizeof(Burst))))
        bursts->open->opened_at = now;
    return bursts->open != NULL;
}

void burst_add(Bursts *bursts, Tally *tally) {
    Burst *burst = bursts->open;
    burst->tallies[burst->count++] = tally;
    if (burst->count == BURST_LAUNCHES)
        burst_close(bursts);
}

void bursts_follow(Bursts *bursts, cl_event event) {
    if (bursts->latest)
        clReleaseEvent(bursts->latest);
    bursts->latest = event && clRetainEvent(event) == CL_SUCCESS ? event : NULL;
}

void burst_close(Bursts *bursts) {
    Burst *burst = bursts->open;
    if (!burst)
        return;
    burst->closed_at = monotonic_seconds();
    if (clEnqueueMarkerWithWaitList(bursts->queue->handle, 0, NULL, &burst->marker) != CL_SUCCESS)
        burst->marker = NULL;
    burst->before = bursts->latest;
    bursts->latest = NULL;
    bursts_follow(bursts, burst->marker);
    *(bursts->oldest ? &bursts->newest->next : &bursts->oldest) = burst;
    bursts->newest = burst;
    bursts->open = NULL;
    bursts_collect(bursts);
}

/* On the host's clock, from when it could start until its marker ended. */
static Stretch extent_of(const Burst *burst) {
    Stretch extent = {burst->opened_at, burst->closed_at, 0};
    TaskTimes marker, before;
    if (!burst->marker || task_times(&(Task){.event = burst->marker}, &marker))
        return extent;
    extent.end += 1e-9 * (double)(int64_t)(marker.end - marker.queued);
    if (burst->before && !task_times(&(Task){.event = burst->before}, &before)) {
        double start = extent.end - 1e-9 * (double)(int64_t)(marker.end - before.end);
        extent.start = start > extent.start ? start : extent.start;
    }
    return extent;
}

/* With several lines in the burst, nothing tells whose launch was slow. It gets a row of its own.
 */
static Tally *tally_for_slow_launch(Tallies *tallies, const Burst *burst) {
    Phrase name = phrase("one of: %s", burst->tallies[0]->name);
    bool has_several = false;
    for (size_t i = 1; i < burst->count; i++) {
        size_t first = 0;
        while (burst->tallies[first] != burst->tallies[i])
            first++;
        if (first == i)
            name = phrase("%s; %s", name.text, burst->tallies[i]->name);
        has_several |= first == i;
    }
    Tally *own = has_several ? tallies_find(tallies, TALLY_KERNEL, name.text, "") : NULL;
    if (own)
        own->totals.calls++;
    return own ? own : burst->tallies[0];
}

static void record(const Bursts *bursts, const Burst *burst) {
    Stretch extent = extent_of(burst);
    double most = extent.end > extent.start ? extent.end - extent.start : 0, expected = 0;
    for (size_t i = 0; i < burst->count; i++)
        expected += burst->tallies[i]->pace.seconds;
    /* If the marker did not have to wait, the device was idle for the rest of the extent. */
    bool has_waited = extent.end - burst->closed_at > PAUSE_SECONDS;
    bool was_slow = has_waited && most - expected > SLOW_SECONDS;
    double scale = most < expected ? most / expected : 1;
    for (size_t i = 0; i < burst->count; i++) {
        Tally *tally = burst->tallies[i];
        tally->totals.seconds += scale * tally->pace.seconds;
        if (was_slow)
            note_slow(&tally->pace);
    }
    if (was_slow)
        tally_for_slow_launch(bursts->tallies, burst)->totals.seconds += most - expected;
    busy_add(bursts->busy, extent.start, extent.start + (was_slow ? most : scale * expected));
}

static void drop_oldest(Bursts *bursts) {
    Burst *burst = bursts->oldest;
    bursts->oldest = burst->next;
    if (burst->before)
        clReleaseEvent(burst->before);
    if (burst->marker)
        clReleaseEvent(burst->marker);
    free(burst);
}

void bursts_collect(Bursts *bursts) {
    for (const Burst *burst; (burst = bursts->oldest); drop_oldest(bursts)) {
        if (burst->marker && event_state(burst->marker) > CL_COMPLETE)
            return;
        if (burst->count > 0)
            record(bursts, burst);
    }
}

void bursts_free(Bursts *bursts) {
    while (bursts->oldest)
        drop_oldest(bursts);
    bursts_follow(bursts, NULL);
    free(bursts->open);
}
