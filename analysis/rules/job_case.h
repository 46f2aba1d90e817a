/* The ranks of one job, as `warplint report` has read them from all their reports. */
#pragma once

#include "analysis/rules/rule.h"
#include "analysis/run/ranks/delays.h"

/* A place is the merge's own, and a rule only hands one back. It may be NULL. */
typedef const void *job_place;

struct job_rank {
    size_t process;    /* its index in the merged report */
    int64_t rank, pid; /* the first is negative if it has none */
    const char *host;
    uint64_t steady_ns, steps, blocks, role;
    uint64_t compute_ns, host_ns, exposed_ns; /* as in a report */
    bool is_untimed;
    job_place waits_at;
    struct job_delay {
        uint64_t id, ns;
        enum host_cause cause;
        job_place place;
    } delays[KEPT_DELAYS];
    struct job_pauses {
        uint64_t count, ns;
        uint64_t after[KEPT_PAUSES];
        job_place place;
    } pauses[HOST_CAUSE_COUNT];
    const char *bus; /* empty if it is not known */
    uint64_t megahertz;
    double held_by_power, held_by_heat;
};

/* A row of the merged report's collectives. The counts are sums over its members. */
struct job_collective {
    enum collective_kind kind;
    uint64_t members, calls, bytes, in_a_row, passes, repeated_passes;
    uint64_t ns, transfer_ns; /* both 0 if it was not timed */
    bool is_on_sockets;       /* by a setting, where there is a faster path */
    job_place place;
};

enum lateness_kind {
    NOT_LATE,
    LATE_BY_HOST,
    LATE_BY_WORK,
    LATE_BY_KERNELS, /* they take longer for the same work */
    LATE_BY_PAUSES,
    LATE_BY_UNEVEN_WORK,
};

struct lateness {
    enum lateness_kind kind;
    size_t count; /* of the late ranks, which are the job's first */
    uint64_t ns;  /* that the others wait */
    uint64_t
        own_ns; /* that the late rank's GPU idles, which one of its own findings may claim too */
    enum host_cause cause;
    job_place place;
    double excess; /* of the late rank's kernels or of a step's most work over the usual, from 0 */
    uint64_t usual_megahertz;
};

struct job_case {
    struct job_rank *ranks; /* two or more */
    size_t count;
    const struct job_collective *collectives;
    size_t collective_count;
    double
        uneven_share; /* by which the rank with the most work in a step usually exceeds the mean */
    const char *socket_setting;
    double least_gain;

    /* lateness.h works these out. */
    uint64_t steady_ns, steps;
    bool may_share_gpus;
    bool is_in_doubt; /* a rank's kernels took longer, but that may be the sharing */
    struct lateness lateness;
    uint64_t transfer_ns; /* the exposed time that is no wait for another rank */

    bool has_transfer_times; /* without them, that may include waits for one rank after another */

    job_place *place; /* for a rule to set, to that of its finding */
};

/* It is another rank each time. */
static inline bool is_moving(const struct lateness *lateness)
{
    return lateness->kind == LATE_BY_PAUSES || lateness->kind == LATE_BY_UNEVEN_WORK;
}

static inline uint64_t job_gain_ns(const struct lateness *lateness)
{
    return lateness->ns + (lateness->kind == LATE_BY_PAUSES ? lateness->own_ns : 0);
}

/* "46 ms in each step", or without steps "2.3 s in all". */
static inline void add_time_a_step(struct text *out, const struct job_case *job, uint64_t ns)
{
    text_addf(out, job->steps ? "%s in each step" : "%s in all",
              word_duration(ns / longer(job->steps, 1)).s);
}

/* The gain of a job is modelled, since the next rank may be nearly as late at other moments. */
static inline struct gain gain_of_job(const struct job_case *job, uint64_t ns)
{
    return (struct gain){ns, share_of(ns, job->steady_ns), true};
}
