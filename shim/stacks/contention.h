/* How much of the time in which threads could run they wait for a processor, as Linux counts it. */
#pragma once

#include "analysis/run/stacks/activities.h"

struct scheduled {
    uint64_t at, run_ns, delay_ns;
};

/* All zero is ready. */
struct contention {
    struct contender {
        int thread;
        struct scheduled last;
        double owed; /* the part of a sample that it has waited for, and none has shown yet */
    } threads[8];
    struct contender all;
    double share_of_all;
    uint64_t next_survey_at;
    uint64_t throttlings, throttlings_read_at;
    bool is_throttled;
};

/*
 * A thread's state does not tell running from waiting to run. So these say AWAITING_CPU or
 * THROTTLED for the right share of the samples, and otherwise IN_CODE. `cpu_ns` is the thread's
 * clock.
 */
enum activity contention_of_thread(struct contention *contention, int thread, uint64_t now,
                                   uint64_t cpu_ns);
/* For a thread that waits for the process's others. */
enum activity contention_of_pool(struct contention *contention, uint64_t now);
/* For one that runs beside them, and so may be spinning at their barrier, as OpenMP's threads do.
 */
enum activity contention_of_member(struct contention *contention, uint64_t now);
