/*
 * What has to be remembered from one poll or call to the next, to cut each GPU's time into the
 * slices of the profile. No figure of a report is kept here.
 */
#pragma once

#include "analysis/run/history/periods.h"
#include "analysis/run/history/visits.h"
#include "analysis/run/stacks/samples.h"
#include "analysis/run/stacks/stalls.h"
#include "analysis/run/streams/streams.h"
#include "analysis/run/watch/claims.h"
#include "analysis/time/account.h"
#include "analysis/time/step_times.h"

enum counter {
    COUNTER_SMS_BUSY,
    COUNTER_OCCUPANCY,
    COUNTER_TENSOR_CORES,
    COUNTER_DRAM,
    COUNTER_ACTIVE,
    COUNTER_INTEGER,
    COUNTER_FP64,
    COUNTER_FP32,
    COUNTER_FP16,
    COUNTERS,
};

/* The whole device's, other processes' work too. */
struct counters {
    uint64_t covered_ns;
    double means[COUNTERS]; /* 0..1 */
    unsigned processes;     /* the most that have had a context on it; 0 if that is not known */
};

/* Which GPU it is, and how fast NVML says that it runs. */
struct speed {
    char bus[32];                 /* empty until the driver has been asked */
    uint64_t readings, megahertz; /* the second is their sum */
    uint64_t by_power, by_heat;   /* the readings at which its clock was held down */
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
    uint64_t watched_ns, awake_ns; /* between its polls, and the part in which the host worked */
    bool is_dozing;                /* the poller, until the gap ends */
    struct claim *elsewhere;       /* a wait for another GPU that held up the thread meanwhile */
    uint64_t elsewhere_ns, elsewhere_waits;
};

/* A long idle gap, in which the program's own code ran. */
struct host_work {
    uint64_t ns;    /* that no wait is to blame for */
    uint64_t polls; /* 0 if there is no such gap */
    uint64_t gaps;  /* that it stands for, in PARTS_OF_A_GAP */
    uint64_t whole_ns;
    struct gap_edge before, after;
    uint64_t length; /* of one such gap; `ns` stands for the whole slots of its polls */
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

enum {
    /* What PCIe 4 carries, and so what pinned memory can be promised. */
    PINNED_BYTES_A_NS = 25,
    /* No copy over PCIe is slower, even of pageable memory. */
    SLOWEST_BYTES_A_NS = 2,
    LEADS = 4,
    TRACKED_THREADS = 64,
};

struct gpu_watch {
    int ordinal;
    uint64_t until;  /* polls have stood for all time up to here */
    uint64_t period; /* between polls, lately */
    /* The more there has been of these, the less often it is polled. */
    struct polled_time {
        uint64_t hurried_ns, worked_ns, asleep_ns;
    } polled;
    uint64_t works, all_expected_ns;
    /* Of its kernels alone: all, those known to have ended, and those that have hidden a copy. */
    uint64_t kernel_expected_ns, drained_ns, overlapped_ns;
    bool has_trailing; /* slices, in the profile */
    struct counters counters;
    struct speed speed;

    /* For the estimates of the kernels' times, which are held to these. */
    uint64_t busy_ns, busy_polls, overlapped_polls;
    double busy_variance; /* from the polls at which it changed between busy and idle */
    uint64_t latency_ns;  /* that polls took for busy, and estimates for idle */

    /* For the step. */
    uint64_t kernels; /* in graphs too */
    uint64_t kernels_in_periods, peak_ns_in_periods;
    uint64_t thread_kernels[TRACKED_THREADS];
    uint64_t unsure_launches; /* since the latest of its drains */
    uintptr_t last_stream;    /* that was given a launch */
    struct drains drain_times;
    struct drain awaited; /* the latest that a wait has shown */
    struct step_times step_times;
    uint64_t next_vote_at;
    struct pace long_gaps, ended_graph; /* the second of the destroyed graph that went on longest */

    /* Since the last poll. */
    uint64_t launches, timed_launches, expected_ns, drains;
    uint64_t small_copies, awaited_copies; /* the second are among the first */
    /* Carried from poll to poll; see polls.c. */
    uint64_t backlog_ns, debt_ns, launch_latency_ns, drain_latency_ns, unexplained_ns;
    unsigned busy_streak;
    unsigned unasked_polls; /* that are still allowed */
    bool wants_launcher;    /* the place of its next work, as one of a run of launches */
    bool has_host_function, has_untimed_work; /* since it was last seen empty */
    bool is_busy, has_tiny_launches, has_undrained_work;

    uint64_t configurations; /* that the run had met when its last long gap ended */
    unsigned feeder;         /* the thread that gave it work last */
    struct gap_edge before;
    struct gap_edge blocking; /* work whose wait is yet to come */
    struct idle_gap gap;
    struct stack_samples samples; /* of that gap */
    struct host_work unplaced;    /* it ended at calls that have no Python line */
    struct lead leads[LEADS];     /* the latest first */
    struct emptied_pool pool;
    uint64_t largest_pool_bytes;
    struct claim *copier; /* the line of its latest small copies; may be NULL */
    double copy_share;    /* that those have of its latest work */
    bool has_small_copy;  /* `before` is one, which counts unless the host waits for it */
};

_Static_assert((int)MAX_REGIONS <= (int)JOINED_VISITS, "each region needs a row for its visits");

struct watch {
    struct gpu_watch *gpus[MAX_GPUS]; /* by ordinal; NULL before its first work */
    int gpu_limit;                    /* none from this ordinal on has had any */
    struct gpu_watch *latest;         /* to be given work */
    struct claims claims;
    struct claim *last_free;
    struct site *last_creator; /* of a library's handle */
    struct small_copies small_copies;
    /* The longest of the large copies that have no loop round them. */
    const struct site *longest_copier;
    uint64_t longest_copy_ns;
    char region_names[MAX_REGIONS][64];
    size_t region_count;
    struct visits visits;
    struct periods periods;
    struct stalls stalls;
    struct stack **stacks; /* by number; NULL for one that no poll has found the host at */
    size_t stack_limit;
    uint64_t stacks_read;
    uint64_t bare_ns; /* of the polls since a running thread last had a native stack */
    uint64_t longest_sleep_ns;
    /* Room in which to divide time among stacks, since a host's thread with a tiny stack may do it.
     */
    struct stack_sample slice_parts[GAP_STACKS], gap_parts[GAP_STACKS];
    struct claim *gap_claims[GAP_STACKS];
    struct stack_samples own_samples;
    uint64_t settled_at; /* the run's count of kernels when it last met a new one */

    /* The place of each thread's next work, where `is_set`. */
    struct next_place {
        struct site *site;
        bool is_set;
    } next_places[TRACKED_THREADS];
    float long_gaps;      /* as in a site, for the gaps that end at none */
    uint64_t cpu_tick_ns; /* the least processor time that a poll has seen the host use */
    bool has_python, trains;
    bool has_python_stacks; /* so idle time has its lines from those, and not from the calls round
                               it */

    /* What it asks of the poller, which clears them. */
    unsigned wanted_places;
    bool wants_samples;
};

/* A thread that has had under a third of a processor was mostly asleep. */
static inline bool is_at_work(double share_of_processor)
{
    return share_of_processor * 3 >= 1;
}

static inline bool is_sleep(uint64_t cpu_ns, uint64_t watched_ns)
{
    return watched_ns && !is_at_work(share_of(cpu_ns, watched_ns));
}

/* Whether its streams have seldom been at work side by side. */
static inline bool runs_serially(const struct gpu_watch *gpu)
{
    return gpu->overlapped_polls * 10 < gpu->busy_polls;
}
