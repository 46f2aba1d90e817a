/* The parts into which a GPU's wall time is divided, and the figures that follow from them. */
#pragma once

#include <stdbool.h>

#include "analysis/time/units.h"

/* KIND(ID, name in the report, words for the user) */
#define BUSY_KINDS(KIND)                                                            \
    KIND(KERNELS, "kernels", "kernels")                                             \
    KIND(GRAPHS, "graphs", "graphs")                                                \
    KIND(COPIES, "copies", "copies")                                                \
    KIND(COMMUNICATION, "communication", "communication and waits for other ranks") \
    KIND(OTHER, "other", "work that was not timed")

#define IDLE_CAUSES(KIND)                                                  \
    KIND(WAITS, "waits", "after waits")                                    \
    KIND(CALLS, "calls", "in allocations and set-up calls")                \
    KIND(LAUNCHES, "launches", "between short launches")                   \
    KIND(HOST, "host-code", "in the program's own code")                   \
    KIND(START_UP, "start-up", "start-up and single pauses")               \
    KIND(ASLEEP, "asleep", "while the program slept")                      \
    KIND(UNSEEN, "unseen", "not seen")                                     \
    KIND(COLLECTIVES, "collectives", "while the host was in a collective") \
    KIND(OTHERS, "other-processes", "in other processes' turns")

/* What the host's own code was seen to be. CAUSE(ID, name in the report, words for the user) */
#define HOST_CAUSES(CAUSE)                                                \
    CAUSE(CODE, "code", "other code")                                     \
    CAUSE(DATA_LOADING, "data-loading", "data loading")                   \
    CAUSE(GARBAGE_COLLECTION, "garbage-collection", "garbage collection") \
    CAUSE(GIL, "gil", "waits for the GIL")                                \
    CAUSE(FILE_IO, "file-io", "files and the network")                    \
    CAUSE(COMPILATION, "compilation", "compilation")                      \
    CAUSE(LIBRARY, "library", "a library's planning")                     \
    CAUSE(CPU_CONTENTION, "cpu-contention", "waits for a CPU")

/* The parts of a training step. PHASE(ID, name in the report, words for the user) */
#define PHASES(PHASE)                       \
    PHASE(DATA, "data", "data")             \
    PHASE(FORWARD, "forward", "forward")    \
    PHASE(BACKWARD, "backward", "backward") \
    PHASE(OPTIMISER, "optimiser", "optimiser")

enum phase {
    NO_PHASE,
#define PHASE_ID(id, name, words) PHASE_##id,
    PHASES(PHASE_ID)
#undef PHASE_ID
    PHASE_COUNT,
};

enum host_cause {
#define CAUSE_ID(id, name, words) CAUSE_##id,
    HOST_CAUSES(CAUSE_ID)
#undef CAUSE_ID
    HOST_CAUSE_COUNT,
};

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

static inline const struct time_name *host_cause_name(int cause)
{
    static const struct time_name names[] = {HOST_CAUSES(TIME_NAME)};
    return &names[cause];
}

static inline const struct time_name *phase_name(int phase)
{
    static const struct time_name names[] = {{"other", "other"}, PHASES(TIME_NAME)};
    return &names[phase];
}
#undef TIME_NAME

static inline const char *name_of_cause(enum host_cause cause)
{
    return host_cause_name((int)cause)->name;
}

/* From the first work to the last. The parts add up to the whole. */
struct totals {
    uint64_t wall_ns, busy_ns;
    uint64_t busy[BUSY_KIND_COUNT], idle[IDLE_CAUSE_COUNT];
    uint64_t set_up_copies_ns; /* the part of the copies that had no loop round it */
    uint64_t blocked_ns;       /* of the host, in waits for the GPU */
    uint64_t hidden_ns;        /* of NCCL's kernels, while others ran too */
};

/* The repeating step; all zero if there is none. */
struct step {
    uint64_t count, ns, busy_ns;
    uint64_t median_ns, tail_ns; /* the second is the 99th percentile; 0 if they are not known */
    double kernels;              /* in each, on all of the GPUs; 0 if that is not known */
};

/* Every share in a summary is a share of this. */
static inline uint64_t steady_ns(const struct totals *totals)
{
    return between(totals->idle[IDLE_START_UP], totals->wall_ns);
}

/* The same, less the sleep that lies in no step, as between a server's requests. */
static inline uint64_t stepping_ns(const struct totals *totals, struct step step)
{
    uint64_t ns =
        step.busy_ns ? scaled(totals->busy_ns, (double)step.ns / (double)step.busy_ns) : UINT64_MAX;
    uint64_t awake_ns = between(totals->idle[IDLE_ASLEEP], steady_ns(totals));
    return shorter(longer(ns, awake_ns), steady_ns(totals));
}

/* The time in which the GPU does nothing but communicate, or wait for the host to. */
static inline uint64_t exposed_ns(const struct totals *totals)
{
    return totals->busy[BUSY_COMMUNICATION] + totals->idle[IDLE_COLLECTIVES];
}

/* NCCL's kernels spin while they wait, so by its busy time the rank that waits looks the best. */
static inline uint64_t computing_ns(const struct totals *totals)
{
    return between(totals->busy[BUSY_COMMUNICATION], totals->busy_ns);
}

static inline uint64_t computing_ns_in_step(const struct totals *totals, struct step step)
{
    return between(
        scaled(step.busy_ns, share_of(totals->busy[BUSY_COMMUNICATION], totals->busy_ns)),
        step.busy_ns);
}

/* What the gain of a kernel's fix is weighed against: the time in which the program is at work. */
static inline uint64_t working_ns(const struct totals *totals)
{
    return between(totals->idle[IDLE_ASLEEP] + totals->set_up_copies_ns, steady_ns(totals));
}

/* A GPU that is no busier than this never fills its queue, so it is the host that sets the pace. */
#define ROOMY_SHARE 0.8

/*
 * The share of the GPU's busy time that the program has to wait for. A faster kernel gains nothing
 * while the GPU has time to spare and the host does not wait for it. Idle time after a wait is not
 * spare, since a faster kernel ends that wait sooner.
 */
static inline double awaited_share(const struct totals *totals)
{
    double blocked = totals->busy_ns ? share_of(totals->blocked_ns, totals->busy_ns) : 1;
    double busy = share_of(between(totals->set_up_copies_ns, totals->busy_ns),
                           between(totals->idle[IDLE_WAITS], working_ns(totals)));
    double filled = (busy - ROOMY_SHARE) / (1 - ROOMY_SHARE);
    return blocked > filled ? blocked : filled;
}
