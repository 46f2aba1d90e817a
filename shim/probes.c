#include "shim/probes.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include "analysis/report/names.h"
#include "shim/contexts.h"
#include "shim/helper.h"
#include "shim/journal.h"

/* A probe costs about 400 ns, so after the first few windows they add 0.02% to the host's time. */
enum {
    MOST_CREDIT = 8 * WINDOW_PROBES,
    CREDIT_A_SECOND = 500,
    LEAST_CHARGE = 50,
    POLLED_STREAMS = 128,
};

#define SHORTEST_POLL (30 * MICROSECOND)
#define LONGEST_POLL (2 * MILLISECOND)
#define IDLE_END (20 * MILLISECOND)
#define LONGEST_WINDOW (10 * SECOND)
#define PAUSE_PATIENCE (2 * SECOND)

struct slot {
    atomic_bool is_set;
    CUevent event; /* NULL if the record failed */
    uintptr_t stream;
};

static struct probes {
    /* Guards the opening and closing of windows and the handing out of slots, and nothing slow. */
    pthread_mutex_t lock;
    bool enabled, has_blocking, in_progress;
    int streams, roomy_streams;
    double credit;
    unsigned generation;
    atomic_uint claimed;
    CUevent *events[MAX_CONTEXTS + 1];

    atomic_int pauses;
    atomic_bool polling, abandoned;

    /* The helper's. */
    uint64_t opened_at, changed_at, credited_at;
    unsigned seen, unfinished_from;
} probes = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct slot slots[WINDOW_PROBES];
static struct sighting sightings[WINDOW_PROBES];

static void clear_slots(void)
{
    for (unsigned i = 0; i < WINDOW_PROBES && (slots[i].is_set || i < probes.claimed); i++) {
        slots[i].is_set = false;
        sightings[i] = (struct sighting){0};
    }
}

void probes_start(const struct ledger_setup *setup)
{
    int fewest =
        setup->connections < setup->copy_connections ? setup->connections : setup->copy_connections;
    clear_slots();
    probes = (struct probes){PTHREAD_MUTEX_INITIALIZER, setup->timing, .roomy_streams = fewest - 1,
                             .credit = MOST_CREDIT};
    hot.window = WINDOW_OFF;
}

static void arm_if_due(void)
{
    bool due = probes.enabled && probes.credit >= WINDOW_PROBES;
    if (probes.in_progress || !due)
        return;
    if (probes.has_blocking)
        hot.window = WINDOW_ARMED_ALL;
    else if (probes.streams > probes.roomy_streams)
        hot.window = WINDOW_ARMED;
}

void probes_note_streams(int change, bool blocking)
{
    pthread_mutex_lock(&probes.lock);
    probes.streams += change;
    probes.has_blocking |= blocking;
    arm_if_due();
    pthread_mutex_unlock(&probes.lock);
}

/* Returns the probe, or 0. */
static unsigned claim(unsigned context)
{
    pthread_mutex_lock(&probes.lock);
    if (hot.window != WINDOW_OFF && hot.window < WINDOW_OPEN) {
        hot.window = WINDOW_OPEN + (int)context;
        probes.in_progress = true;
    }
    unsigned probe = 0;
    if (hot.window == WINDOW_OPEN + (int)context) {
        if (!probes.events[context])
            probes.events[context] = calloc(WINDOW_PROBES, sizeof(CUevent));
        probe = probes.generation << PROBE_BITS | ++probes.claimed;
        if (probes.claimed == WINDOW_PROBES)
            hot.window = WINDOW_OFF;
    }
    pthread_mutex_unlock(&probes.lock);
    return probe;
}

/* Registered late, so that it runs before the handlers with which the runtime and driver shut down.
 */
static void pause_at_exit(void)
{
    (void)atexit(probes_pause);
}

uint16_t probe_follow(const struct call *call, CUstream stream, struct lane lane)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    stream = explicit_stream(call, stream);
    if (!probe_is_wanted(lane) || hot.open_captures || lane.context == NO_CONTEXT ||
        stream_is_capturing(stream))
        return 0;
    unsigned probe = claim(lane.context);
    if (!probe)
        return 0;
    unsigned index = (probe & PROBE_MASK) - 1;
    CUevent *event = probes.events[lane.context] ? &probes.events[lane.context][index] : NULL;
    bool recorded = event && context_make_event(lane.context, CU_EVENT_DISABLE_TIMING, event) &&
                    ASK(cuEventRecord, *event, stream);
    pthread_once(&once, pause_at_exit);
    slots[index].event = recorded ? *event : NULL;
    slots[index].stream = lane.stream;
    slots[index].is_set = true;
    if (index == 0)
        helper_wake();
    return (uint16_t)probe;
}

struct round {
    uint64_t began_at;
    uintptr_t busy_streams[POLLED_STREAMS];
    size_t busy_count;
};

/* A stream finishes in order, so one query answers for all the work that follows in it. */
static void look_at(struct round *round, const struct slot *slot, struct sighting *sighting)
{
    size_t known = 0;
    while (known < round->busy_count && round->busy_streams[known] != slot->stream)
        known++;
    if (known == POLLED_STREAMS)
        return;
    if (known < round->busy_count || driver_query_event(slot->event) == CUDA_ERROR_NOT_READY) {
        sighting->running_at = round->began_at;
        round->busy_streams[known] = slot->stream;
        round->busy_count += known == round->busy_count;
    } else {
        probes.changed_at = sighting->done_at = clock_ns();
    }
}

static void poll_slots(uint64_t now)
{
    struct round round = {.began_at = now};
    for (; probes.seen < probes.claimed && slots[probes.seen].is_set; probes.seen++)
        probes.changed_at = now;
    probes.polling = true;
    for (unsigned i = probes.unfinished_from;
         i < probes.seen && !probes.pauses && !probes.abandoned; i++) {
        if (slots[i].event && !sightings[i].done_at)
            look_at(&round, &slots[i], &sightings[i]);
        probes.unfinished_from +=
            i == probes.unfinished_from && (!slots[i].event || sightings[i].done_at);
    }
    probes.polling = false;
}

static void add_short_name(struct text *out, const struct kernel *kernel)
{
    name_add_short(out, kernel_name(kernel));
}

/* Returns false while a thread is still setting its slot. */
static bool close_window(bool last)
{
    pthread_mutex_lock(&probes.lock);
    hot.window = WINDOW_OFF;
    pthread_mutex_unlock(&probes.lock);
    if (probes.seen < probes.claimed && !last)
        return false;
    window_finish(journal_open(), sightings, add_short_name);
    journal_close();
    if (last)
        return true;
    clear_slots();
    pthread_mutex_lock(&probes.lock);
    probes.credit -= probes.claimed > LEAST_CHARGE ? probes.claimed : LEAST_CHARGE;
    probes.generation = (probes.generation + 1) % GENERATIONS;
    probes.claimed = probes.seen = probes.unfinished_from = 0;
    probes.opened_at = 0;
    probes.in_progress = false;
    probes.abandoned = false;
    arm_if_due();
    pthread_mutex_unlock(&probes.lock);
    return true;
}

static void add_credit(uint64_t now)
{
    pthread_mutex_lock(&probes.lock);
    probes.credit += (double)(now - probes.credited_at) * CREDIT_A_SECOND / SECOND;
    probes.credit = probes.credit < MOST_CREDIT ? probes.credit : MOST_CREDIT;
    probes.credited_at = now;
    arm_if_due();
    pthread_mutex_unlock(&probes.lock);
}

uint64_t probes_poll(bool last)
{
    uint64_t now = clock_ns();
    if (!probes.claimed) {
        add_credit(now);
        return UINT64_MAX;
    }
    probes.opened_at = probes.opened_at ? probes.opened_at : now;
    poll_slots(now);
    uint64_t quiet = now > probes.changed_at ? now - probes.changed_at : 0;
    bool finished = probes.unfinished_from == probes.claimed &&
                    (probes.claimed == WINDOW_PROBES || quiet >= IDLE_END);
    if ((last || finished || probes.abandoned || now - probes.opened_at >= LONGEST_WINDOW) &&
        close_window(last))
        return UINT64_MAX;
    uint64_t interval = SHORTEST_POLL + quiet / 16;
    return interval < LONGEST_POLL ? interval : LONGEST_POLL;
}

void probes_pause(void)
{
    probes.pauses++;
    for (uint64_t start = clock_ns(); probes.polling && clock_ns() - start < PAUSE_PATIENCE;)
        sched_yield();
}

void probes_resume(void)
{
    /* Not below zero: the session can start, or a fork reset it, between the two calls. */
    int pauses = probes.pauses;
    while (pauses > 0 && !atomic_compare_exchange_weak(&probes.pauses, &pauses, pauses - 1))
        continue;
}

void probes_forget(unsigned context)
{
    pthread_mutex_lock(&probes.lock);
    if (probes.in_progress) {
        probes.abandoned = true;
        hot.window = WINDOW_OFF;
    }
    if (probes.events[context])
        memset(probes.events[context], 0, WINDOW_PROBES * sizeof(CUevent));
    pthread_mutex_unlock(&probes.lock);
    helper_wake();
}
