/* Where each GPU's wall time went. polls.h, idle_gaps.h and waits.h fill it in, and totals.h adds
 * it up. */
#pragma once

#include "analysis/run/claims.h"
#include "analysis/run/history/visits.h"
#include "analysis/run/streams.h"
#include "analysis/time/bins.h"

/* KIND(ID, name in the report, words for the user) */
#define BUSY_KINDS(KIND)                \
    KIND(KERNELS, "kernels", "kernels") \
    KIND(GRAPHS, "graphs", "graphs")    \
    KIND(COPIES, "copies", "copies")    \
    KIND(OTHER, "other", "work that was not timed")

#define IDLE_CAUSES(KIND)                                       \
    KIND(WAITS, "waits", "after waits")                         \
    KIND(CALLS, "calls", "in allocations and set-up calls")     \
    KIND(LAUNCHES, "launches", "between short launches")        \
    KIND(HOST, "host-code", "in the program's own code")        \
    KIND(START_UP, "start-up", "in start-up and single pauses") \
    KIND(ASLEEP, "asleep", "while the program slept")           \
    KIND(UNSEEN, "unseen", "not seen")

enum busy_kind {
#define BUSY_ID(id, name, words) BUSY_##id,
    BUSY_KINDS(BUSY_ID)
#undef BUSY_ID
    BUSY_KIND_COUNT,
};

enum idle_cause {
#define IDLE_ID(id, name, words) IDLE_##id,
    IDLE_CAUSES(IDLE_ID)
#undef IDLE_ID
    IDLE_CAUSE_COUNT,
};

struct time_name {
    const char *name, *words;
};

#define TIME_NAME(id, name, words) {name, words},
static inline const struct time_name *busy_kind_name(int kind)
{
    static const struct time_name names[] = {BUSY_KINDS(TIME_NAME)};
    return &names[kind];
}

static inline const struct time_name *idle_cause_name(int cause)
{
    static const struct time_name names[] = {IDLE_CAUSES(TIME_NAME)};
    return &names[cause];
}
#undef TIME_NAME

enum counter {
    COUNTER_SMS_BUSY,
    COUNTER_OCCUPANCY,
    COUNTER_TENSOR_CORES,
    COUNTER_DRAM,
    COUNTERS,
};

/* The whole device's, other processes' work too. */
struct counters {
    uint64_t covered_ns;
    double means[COUNTERS]; /* 0..1 */
};

/* A piece of work, as seen from the gap beside it. */
struct gap_edge {
    struct site *site; /* NULL if it is not known */
    enum stream_op op;
    uint64_t bytes;
    bool is_pinned, is_gloos;
};

/* Polls have found the GPU idle, and it has had no work since. */
struct idle_gap {
    uint64_t ns, polls;
    uint64_t first_poll_at, last_poll_at;
    uint64_t watched_ns, cpu_ns;
    bool is_dozing;          /* the poller, until the gap ends */
    struct claim *elsewhere; /* a wait for another GPU that held up the thread meanwhile */
    uint64_t elsewhere_ns;
};

/* Idle time that the program's own code is to be blamed for. */
struct host_work {
    uint64_t ns, polls;
    uint64_t length; /* of the gap, of which polls see only a part */
    struct gap_edge before, after;
};

/* How far ahead of the GPU the host would be, but for one line's waits. */
struct lead {
    struct claim *claim;
    uint64_t ns, submissions;
    bool drains; /* the wait is for all of the work before it */
};

/* A memory pool that gives its memory back whenever the host waits. */
struct emptied_pool {
    struct claim *claim; /* NULL unless it has mapped memory again since the last wait */
    uint64_t mapping_ns;
    bool has_waited;
};

struct small_copies {
    uint64_t count, in_a_row;
    uint64_t submissions; /* of the run, at the last one */
};

/* Large blocking copies outside loops. */
struct single_copies {
    struct copy_totals totals;
    uint64_t count, longest_ns;
    const struct site *site; /* of the longest */
};

enum {
    /* What PCIe 4 carries, and so what pinned memory can be promised. */
    PINNED_BYTES_A_NS = 25,
    LEADS = 4,
    MAX_RANGES = 64,
    TRACKED_THREADS = 64,
};

struct gpu_account {
    uint64_t first_at, last_at; /* of its work */
    uint64_t until;             /* all time up to here is counted below */
    uint64_t period;            /* between polls, lately */
    struct polled_time {
        uint64_t hurried_ns, worked_ns, asleep_ns;
    } before_restart; /* see polls_restart_period */
    uint64_t works, all_expected_ns;
    /* Of its kernels alone: all, those known to have ended, and those that have hidden a copy. */
    uint64_t kernel_expected_ns, drained_ns, overlapped_ns;
    uint64_t busy_ns, busy_polls, overlapped_polls;
    double busy_variance;  /* from the polls at which it changed between busy and idle */
    uint64_t latency_ns;   /* that polls took for busy, and estimates for idle */
    uint64_t seen_copy_ns; /* the part of that which the host spent inside copies */
    uint64_t idle_ns[IDLE_CAUSE_COUNT];
    uint64_t trailing_ns[IDLE_CAUSE_COUNT]; /* since its last work; there may be no more */
    bool has_trailing;
    struct bins bins; /* of its busy time */
    struct bins idle_bins[IDLE_CAUSE_COUNT];
    uint64_t binned_idle_ns;
    struct counters counters;

    /* Since the last poll. */
    uint64_t launches, timed_launches, expected_ns, drains;
    uint64_t small_copies, awaited_copies; /* the second are among the first */
    /* Carried from poll to poll; see polls.c. */
    uint64_t backlog_ns, debt_ns, launch_latency_ns, drain_latency_ns, unexplained_ns;
    unsigned busy_streak;
    unsigned unasked_polls; /* that are still allowed */
    bool wants_launcher;    /* the place of its next work, as one of a run of launches */
    bool has_host_function, has_untimed_work; /* since it was last seen idle */
    bool is_busy, has_tiny_launches, has_undrained_work;

    uint64_t configurations;    /* that the run had met when its last long gap ended */
    uint64_t longest_copies_ns; /* what its copies take at the most */
    uint64_t blocked_ns;        /* of the host, in waits for it */
    unsigned feeder;            /* the thread that gave it work last */
    struct gap_edge before;
    struct gap_edge blocking; /* work whose wait is yet to come */
    struct idle_gap gap;
    struct host_work unplaced; /* it ended at calls that have no Python line */
    struct lead leads[LEADS];  /* the latest first */
    struct emptied_pool pool;
    uint64_t largest_pool_bytes;
    struct claim *copier; /* the line of its latest small copies; may be NULL */
    double copy_share;    /* that those have of its latest work */
    bool has_small_copy;  /* `before` is one, which counts unless the host waits for it */

    /* As of the last estimates_refresh. */
    uint64_t kernel_ns, graph_ns;
};

struct range_account {
    char name[64];
    uint64_t wall_ns, busy_ns;
};

_Static_assert((int)MAX_RANGES <= (int)JOINED_VISITS, "each range needs a row for its visits");

struct account {
    struct gpu_account *gpus[MAX_GPUS]; /* by ordinal; NULL before its first work */
    int gpu_limit;                      /* none from this ordinal on has had any */
    struct gpu_account *latest;         /* to be given work */
    struct claims claims;
    struct claim *last_free;
    struct site *last_creator; /* of a library's handle */
    struct small_copies small_copies;
    struct single_copies single_copies;
    struct range_account ranges[MAX_RANGES];
    size_t range_count;
    struct visits visits;

    /* The place of each thread's next work, where `is_set`. */
    struct next_place {
        struct site *site;
        bool is_set;
    } next_places[TRACKED_THREADS];
    float long_gaps;      /* as in a site, for the gaps that end at none */
    uint64_t cpu_tick_ns; /* the least processor time that a poll has seen the host use */
    bool has_python, trains;

    /* What it asks of the poller, which clears them. */
    unsigned wanted_places;
    bool wants_samples;
};

// NOLINTBEGIN(bugprone-macro-parentheses): `gpu` is a name that is being declared
#define FOR_EACH_ACCOUNT(gpu, account)                                  \
    for (struct gpu_account *const *gpu##_at = (account)->gpus, *gpu;   \
         gpu##_at < (account)->gpus + (account)->gpu_limit; gpu##_at++) \
        if ((gpu = *gpu##_at))
// NOLINTEND(bugprone-macro-parentheses)

static inline bool works_beside(const struct gpu_account *other, const struct gpu_account *gpu)
{
    return other != gpu && other->last_at + SECOND >= gpu->last_at &&
           other->busy_ns * 20 >= gpu->busy_ns;
}

/* GPUs that lose time together lose the process that time only once. At least 1. */
static inline uint64_t gpus_at_work(const struct account *account, const struct gpu_account *gpu)
{
    uint64_t count = 1;
    FOR_EACH_ACCOUNT (other, account)
        count += works_beside(other, gpu);
    return count;
}

static inline bool is_sleep(uint64_t cpu_ns, uint64_t watched_ns)
{
    return cpu_ns * 3 < watched_ns;
}
