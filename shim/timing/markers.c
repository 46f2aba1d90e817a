#include "shim/timing/markers.h"

#include <stdlib.h>

#include "shim/driver/pause.h"
#include "shim/os/locks.h"
#include "shim/process/allowance.h"
#include "shim/process/wakeup.h"
#include "shim/track/contexts.h"
#include "shim/track/queue.h"

/* A marker costs about 400 ns, so after the first few windows they add 0.02% to the host's time. */
enum {
    MOST_CREDIT = 8 * WINDOW_MARKERS,
    CREDIT_A_SECOND = 500,
    LEAST_CHARGE = 50,
    POLLED_STREAMS = 128,
};

#define SHORTEST_POLL (30 * MICROSECOND)
#define LONGEST_POLL (2 * MILLISECOND)
#define IDLE_END (20 * MILLISECOND)
#define LONGEST_WINDOW (10 * SECOND)
#define AT_WORK_WITHIN SECOND

struct slot {
    atomic_bool is_set;
    CUevent event; /* NULL if the record failed */
    uintptr_t stream;
};

static struct markers {
    bool enabled, in_progress;
    unsigned context; /* of the window in progress */
    double credit;
    unsigned generation;
    atomic_uint claimed;
    CUevent *events[MAX_CONTEXTS + 1];

    atomic_bool abandoned;

    /* The helper's. */
    uint64_t opened_at, changed_at, credited_at;
    unsigned seen, unfinished_from;
} markers;

static struct slot slots[WINDOW_MARKERS];
static struct work_end work_ends[WINDOW_MARKERS];

static void clear_slots(void)
{
    for (unsigned i = 0; i < WINDOW_MARKERS && (slots[i].is_set || i < markers.claimed); i++) {
        slots[i].is_set = false;
        work_ends[i] = (struct work_end){0};
    }
}

void markers_start(const struct start *start)
{
    const struct run_setup *setup = &start->setup;
    int fewest =
        setup->connections < setup->copy_connections ? setup->connections : setup->copy_connections;
    clear_slots();
    markers = (struct markers){setup->timing, .credit = MOST_CREDIT};
    turns_start(fewest - 1);
}

void markers_after_fork(void)
{
    markers_start(&(struct start){0});
}

static bool is_due(void)
{
    return markers.enabled && markers.credit >= WINDOW_MARKERS && !markers.in_progress;
}

static void arm_if_due(void)
{
    if (is_due())
        turns_offer();
}

void markers_count_stream(unsigned context, int change)
{
    lock_take(LOCK_MARKERS);
    turns_count_stream(context, change);
    arm_if_due();
    lock_release(LOCK_MARKERS);
}

/* Returns the marker, or 0. */
static unsigned claim(struct stream_ref ref)
{
    unsigned marker = 0;
    lock_take(LOCK_MARKERS);
    if (marker_is_wanted(ref)) {
        if (!markers.in_progress)
            turns_take(ref);
        markers.in_progress = true;
        markers.context = ref.context;
        if (!markers.events[ref.context])
            markers.events[ref.context] = calloc(WINDOW_MARKERS, sizeof(CUevent));
        turns_note_work(ref);
        marker = markers.generation << MARKER_BITS | ++markers.claimed;
        if (markers.claimed == WINDOW_MARKERS)
            turns_withdraw();
    }
    lock_release(LOCK_MARKERS);
    return marker;
}

uint16_t marker_follow(const struct call *call, CUstream stream, struct stream_ref ref)
{

    stream = explicit_stream(call, stream);
    if (!marker_is_wanted(ref) || hot.open_captures || ref.context == NO_CONTEXT ||
        stream_is_capturing(stream))
        return 0;
    unsigned marker = claim(ref);
    if (!marker)
        return 0;
    uint64_t began_at = clock_ns();
    unsigned index = (marker & MARKER_MASK) - 1;
    CUevent *event = markers.events[ref.context] ? &markers.events[ref.context][index] : NULL;
    bool recorded = event && context_make_event(ref.context, CU_EVENT_DISABLE_TIMING, event) &&
                    ASK(cuEventRecord, *event, stream);

    slots[index].event = recorded ? *event : NULL;
    slots[index].stream = ref.stream;
    slots[index].is_set = true;
    if (index == 0)
        wake_helper();
    allowance_pay(PROBE_MARKERS, clock_ns() - began_at);
    return (uint16_t)marker;
}

struct round {
    uint64_t began_at;
    uintptr_t busy_streams[POLLED_STREAMS];
    size_t busy_count;
};

/* A stream finishes in order, so one query answers for all the work that follows in it. */
static void look_at(struct round *round, const struct slot *slot, struct work_end *work_end)
{
    size_t known = 0;
    while (known < round->busy_count && round->busy_streams[known] != slot->stream)
        known++;
    if (known == POLLED_STREAMS)
        return;
    if (known < round->busy_count || driver_query_event(slot->event) == CUDA_ERROR_NOT_READY) {
        work_end->running_at = round->began_at;
        round->busy_streams[known] = slot->stream;
        round->busy_count += known == round->busy_count;
    } else {
        markers.changed_at = work_end->done_at = clock_ns();
    }
}

static void poll_slots(uint64_t now)
{
    struct round round = {.began_at = now};
    for (; markers.seen < markers.claimed && slots[markers.seen].is_set; markers.seen++)
        markers.changed_at = now;
    helper_calls_begin();
    for (unsigned i = markers.unfinished_from;
         i < markers.seen && !helper_is_paused() && !markers.abandoned; i++) {
        if (slots[i].event && !work_ends[i].done_at)
            look_at(&round, &slots[i], &work_ends[i]);
        markers.unfinished_from +=
            i == markers.unfinished_from && (!slots[i].event || work_ends[i].done_at);
    }
    helper_calls_end();
}

static void note_contexts_at_work(void)
{
    bool at_work[MAX_CONTEXTS];
    streams_mark_at_work(&open_linter()->run.streams, AT_WORK_WITHIN, at_work);
    close_linter();
    lock_take(LOCK_MARKERS);
    turns_note_at_work(at_work);
    lock_release(LOCK_MARKERS);
}

/* Returns false while a thread is still setting its slot. */
static bool close_window(bool last)
{
    lock_take(LOCK_MARKERS);
    turns_withdraw();
    lock_release(LOCK_MARKERS);
    if (markers.seen < markers.claimed && !last)
        return false;
    linter_end_window(open_linter(), work_ends);
    close_linter();
    if (last)
        return true;
    clear_slots();
    note_contexts_at_work();
    lock_take(LOCK_MARKERS);
    markers.credit -= markers.claimed > LEAST_CHARGE ? markers.claimed : LEAST_CHARGE;
    markers.generation = (markers.generation + 1) % GENERATIONS;
    markers.claimed = markers.seen = markers.unfinished_from = 0;
    markers.opened_at = 0;
    markers.in_progress = false;
    markers.abandoned = false;
    arm_if_due();
    lock_release(LOCK_MARKERS);
    return true;
}

static void add_credit(uint64_t now)
{
    lock_take(LOCK_MARKERS);
    markers.credit += (double)(now - markers.credited_at) * CREDIT_A_SECOND / SECOND /
                      allowance_slowdown(PROBE_MARKERS, now);
    markers.credit = markers.credit < MOST_CREDIT ? markers.credit : MOST_CREDIT;
    markers.credited_at = now;
    bool contested = is_due() && turns_are_contested();
    lock_release(LOCK_MARKERS);
    if (contested)
        note_contexts_at_work();
    lock_take(LOCK_MARKERS);
    arm_if_due();
    lock_release(LOCK_MARKERS);
}

uint64_t markers_poll(bool last)
{
    uint64_t now = clock_ns();
    if (!markers.claimed) {
        add_credit(now);
        return UINT64_MAX;
    }
    markers.opened_at = markers.opened_at ? markers.opened_at : now;
    poll_slots(now);
    uint64_t quiet = now > markers.changed_at ? now - markers.changed_at : 0;
    bool finished = markers.unfinished_from == markers.claimed &&
                    (markers.claimed == WINDOW_MARKERS || quiet >= IDLE_END);
    if ((last || finished || markers.abandoned || now - markers.opened_at >= LONGEST_WINDOW) &&
        close_window(last))
        return UINT64_MAX;
    uint64_t interval = SHORTEST_POLL + quiet / 16;
    return interval < LONGEST_POLL ? interval : LONGEST_POLL;
}

void markers_end_context(CUcontext handle, unsigned context)
{
    (void)handle;
    if (context == NO_CONTEXT)
        return;
    lock_take(LOCK_MARKERS);
    if (markers.in_progress && markers.context == context) {
        markers.abandoned = true;
        turns_withdraw();
    }
    turns_end_context(context);
    arm_if_due();
    if (markers.events[context])
        memset(markers.events[context], 0, WINDOW_MARKERS * sizeof(CUevent));
    lock_release(LOCK_MARKERS);
    wake_helper();
}
