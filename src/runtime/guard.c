#include "runtime/guard.h"

#include "os/pages.h"
#include "runtime/block.h"
#include "runtime/fill.h"
#include "runtime/progress.h"
#include "runtime/queue.h"
#include "runtime/release.h"

#include <stdatomic.h>

enum { SMALLEST_ZONE = 4096 };
#define FULL_REACH ((size_t)1 << 30)
#define MOST_ADDRESS_SPACE ((uint64_t)1 << 44)

/* By all the process's guards. */
static atomic_size_t address_space_in_use;

static size_t address_budget(void) {
    uint64_t share = pages_address_limit() / 4;
    return (size_t)(share < MOST_ADDRESS_SPACE ? share : MOST_ADDRESS_SPACE);
}

Checking guard_choose_checking(const Context *context) {
    if (context->devices->quirks.ignores_slice_offsets)
        return CHECKING_OFF;
    /* A 32-bit process has no address space to spare, and a zone can be wider than its share. */
    if (sizeof(void *) < sizeof(uint64_t))
        return CHECKING_ZONES;
    for (const Device *device = context->devices; device < context->devices + context->device_count;
         device++) {
        cl_device_exec_capabilities abilities = 0;
        clGetDeviceInfo(device->id, CL_DEVICE_EXECUTION_CAPABILITIES, sizeof abilities, &abilities,
                        NULL);
        /* A CPU that runs our own functions is this process, and uses our memory where it lies. */
        if (!device->is_cpu || !(abilities & CL_EXEC_NATIVE_KERNEL))
            return CHECKING_ZONES;
    }
    return pages_can_be_watched() ? CHECKING_PAGES : CHECKING_ZONES;
}

bool guard_has_room(const Context *context) {
    return context->checking == CHECKING_ZONES ||
           (context->checking == CHECKING_PAGES && address_space_in_use < address_budget() / 2);
}

bool guards_are_over_budget(void) {
    return address_space_in_use > address_budget();
}

/* Neighbouring guards differ in every byte, or copying one's zone to another's would not show. As
 * floats they are all tiny and alike in size, so that adding to one changes it. */
static void choose_pattern(Guard *guard, unsigned serial) {
    guard->pattern[0] = (unsigned char)(0x91 + serial % 89);
    guard->pattern[1] = (unsigned char)(0x97 + serial % 83);
    guard->pattern[2] = (unsigned char)(0x9D + serial % 79);
    guard->pattern[3] = (unsigned char)(0xAC + serial % 5);
}

static unsigned char pattern_at(const Guard *guard, int64_t offset) {
    return guard->pattern[(uint64_t)offset % sizeof guard->pattern];
}

static void paint(const Guard *guard, int64_t offset, size_t size, unsigned char *out) {
    for (size_t i = 0; i < size; i++)
        out[i] = pattern_at(guard, offset + (int64_t)i);
}

static void paint_pages(const Guard *guard) {
    unsigned char *data = (unsigned char *)guard->data;
    paint(guard, -(int64_t)guard->before, guard->before, data - guard->before);
    paint(guard, (int64_t)guard->bytes, guard->after, data + guard->bytes);
}

typedef struct Reservation {
    char *start;
    size_t bytes;
} Reservation;

static void CL_CALLBACK unreserve(cl_mem buffer, void *data) {
    (void)buffer;
    Reservation *reservation = data;
    pages_release(reservation->start, reservation->bytes);
    address_space_in_use -= reservation->bytes;
    free(reservation);
}

/* The data ends as near to a page's end as its alignment allows, so that reads past it show too.
 * Returns false, with nothing changed, if the address space cannot be had. */
static bool try_pages(const Context *context, Guard *guard, size_t alignment) {
    size_t page = page_size(), inner = round_up(guard->bytes, page), reach = address_budget() / 128;
    reach = reach > FULL_REACH ? FULL_REACH + page : round_up(reach, page);
    Reservation *reservation = malloc(sizeof *reservation);
    char *start = reservation ? pages_reserve(inner, reach) : NULL;
    if (!start) {
        free(reservation);
        return false;
    }
    *reservation = (Reservation){start, inner + 2 * reach};
    address_space_in_use += reservation->bytes;
    size_t before = inner - round_up(guard->bytes, alignment);
    cl_int code;
    cl_mem outer = clCreateBuffer(context->handle, CL_MEM_USE_HOST_PTR,
                                  guard->bytes ? guard->bytes : 1, start + reach + before, &code);
    if (!outer || clSetMemObjectDestructorCallback(outer, unreserve, reservation) != CL_SUCCESS) {
        if (outer)
            clReleaseMemObject(outer);
        unreserve(NULL, reservation);
        return false;
    }
    guard->outer = outer;
    guard->data = start + reach + before;
    guard->reach = reach;
    guard->before = before;
    guard->after = inner - before - guard->bytes;
    paint_pages(guard);
    return true;
}

static cl_int fill_zone(const Context *context, const Guard *guard, size_t offset, size_t size) {
    Fill fill = {guard->outer, guard->pattern, sizeof guard->pattern, {offset, size}, NULL};
    return fill_enqueue(context->side_queue, fill, 0, NULL, NULL);
}

/* For a CPU whose cores may all be taken, where a fill would wait for them. */
static Status make_zones_here(Context *context, Guard *guard, size_t total, const void *data) {
    unsigned char *all = malloc(total);
    if (!all)
        return out_of_memory();
    paint(guard, 0, total, all);
    if (data)
        memcpy(all + guard->lead, data, guard->bytes);
    cl_int code;
    guard->outer = clCreateBuffer(context->handle, CL_MEM_COPY_HOST_PTR, total, all, &code);
    free(all);
    return status_of(code, "clCreateBuffer");
}

static Status make_zones(Context *context, Guard *guard, GuardRequest request, size_t alignment) {
    size_t after = request.after;
    cl_ulong most = context->devices->allocation_bytes;
    size_t end = guard->bytes / 4 * 4;
    guard->before = guard->lead = round_up(SMALLEST_ZONE, alignment);
    /* A buffer as large as the device allows gets no zones. */
    if (guard->bytes + 2 * guard->lead + after + alignment > most)
        after = 0;
    if (guard->bytes + 2 * guard->lead + alignment > most)
        guard->before = guard->lead = 0;
    size_t total = guard->lead ? round_up(2 * guard->lead + guard->bytes + after, 4) : guard->bytes;
    guard->after = total - guard->lead - guard->bytes;

    /* Repairs need it too, and have no way to fail. */
    TRY(side_queue_open(context));
    if (request.avoids_device)
        return make_zones_here(context, guard, total, request.data);
    cl_int code;
    guard->outer = clCreateBuffer(context->handle, CL_MEM_READ_WRITE, total, NULL, &code);
    TRY(status_of(code, "clCreateBuffer"));
    if (!guard->lead)
        return NULL;
    TRY(status_of(fill_zone(context, guard, 0, guard->lead), "clEnqueueFillBuffer"));
    TRY(status_of(fill_zone(context, guard, guard->lead + end, total - guard->lead - end),
                  "clEnqueueFillBuffer"));
    return side_queue_finish(context);
}

Status guard_new(Context *context, GuardRequest request, Guard **result) {
    Guard *guard = malloc(sizeof *guard);
    if (!guard)
        return out_of_memory();
    *guard = (Guard){.references = 1, .bytes = request.bytes, .lock = LOCK_INITIALIZER};
    choose_pattern(guard, context->guards_made++);
    size_t alignment = devices_alignment(context->devices, context->device_count);
    bool has_pages = context->checking == CHECKING_PAGES && try_pages(context, guard, alignment);
    if (has_pages && request.data)
        memcpy(guard->data, request.data, request.bytes);
    Status status = has_pages ? NULL : make_zones(context, guard, request, alignment);
    if (status)
        guard_drop(guard);
    *result = status ? NULL : guard;
    return status;
}

Status guard_window(const Guard *guard, Span bytes, cl_mem_flags access, cl_mem *handle) {
    if (guard->lead == 0 && bytes.first == 0) {
        TRY(status_of(clRetainMemObject(guard->outer), "clRetainMemObject"));
        *handle = guard->outer;
        return NULL;
    }
    cl_int code;
    cl_buffer_region region = {guard->lead + bytes.first, bytes.count ? bytes.count : 1};
    *handle = clCreateSubBuffer(guard->outer, access, CL_BUFFER_CREATE_TYPE_REGION, &region, &code);
    return status_of(code, "clCreateSubBuffer");
}

void guard_drop(Guard *guard) {
    if (--guard->references > 0)
        return;
    if (guard->outer)
        release_memory(guard->outer);
    free(guard);
}

Stray guard_find_damage(const Guard *guard, const unsigned char *copy, int64_t offset,
                        size_t size) {
    /* The common case: the first bytes are right, and all the others repeat them. */
    size_t period = sizeof guard->pattern;
    size_t suspect =
        size > period && memcmp(copy, copy + period, size - period) == 0 ? period : size;
    for (size_t step = 0; step < suspect; step++) {
        size_t at = offset < 0 ? size - 1 - step : step;
        if (copy[at] != pattern_at(guard, offset + (int64_t)at))
            return (Stray){.is_found = true, .is_exact = true, .offset = offset + (int64_t)at};
    }
    return (Stray){0};
}

/* A page starts as zeros, so any other byte shows where a write went. */
static Stray stray_in_page(const Guard *guard, char *page) {
    size_t size = page_size();
    for (size_t step = 0; step < size; step++) {
        const char *at = page < guard->data ? page + size - 1 - step : page + step;
        if (*at)
            return (Stray){.is_found = true, .is_exact = true, .offset = at - guard->data};
    }
    return (Stray){
        .is_found = true, .is_read = !page_was_written(page), .offset = page - guard->data};
}

static Stray search_margins(Guard *guard) {
    /* Looking through a margin takes a while, and there is no need if no page at all is new. */
    long touches = pages_touch_count();
    if (touches == guard->touches_seen)
        return (Stray){0};
    guard->touches_seen = touches;
    char *above = guard->data + guard->bytes + guard->after,
         *below = guard->data - guard->before - guard->reach;
    char *page = pages_find_touched(above, guard->reach, false);
    page = page ? page : pages_find_touched(below, guard->reach, true);
    if (!page)
        return (Stray){0};
    Stray stray = stray_in_page(guard, page);
    pages_forget(above, guard->reach);
    pages_forget(below, guard->reach);
    return stray;
}

Stray guard_search_pages(Guard *guard) {
    const unsigned char *data = (unsigned char *)guard->data;
    lock_take(&guard->lock);
    Stray near = guard_find_damage(guard, data + guard->bytes, (int64_t)guard->bytes, guard->after);
    if (!near.is_found)
        near =
            guard_find_damage(guard, data - guard->before, -(int64_t)guard->before, guard->before);
    if (near.is_found)
        paint_pages(guard);
    Stray far = search_margins(guard);
    lock_give(&guard->lock);
    return near.is_found ? near : far;
}

void guard_repair_zones(Context *context, Guard *guard) {
    unsigned char seam[sizeof guard->pattern];
    size_t end = guard->lead + guard->bytes, seam_size = round_up(end, sizeof seam) - end;
    paint(guard, (int64_t)guard->bytes, seam_size, seam);
    for (size_t i = 0; i < seam_size; i++)
        fill_enqueue(context->side_queue, (Fill){guard->outer, &seam[i], 1, {end + i, 1}, NULL}, 0,
                     NULL, NULL);
    fill_zone(context, guard, 0, guard->before);
    fill_zone(context, guard, end + seam_size, guard->after - seam_size);
    queue_forget_mark(context->side_queue);
    block_quietly(context, context->side_queue);
    guard->repairs++;
}
