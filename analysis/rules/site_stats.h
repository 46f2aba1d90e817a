/*
 * Call-site statistics, for the rules about calls that make the host wait. One such call is
 * nothing; a line of code that makes it again and again is a finding.
 */
#pragma once

#include "analysis/rules/rule.h"

enum {
    /* A call that returns sooner than this waited for nothing. */
    REAL_WAIT_NS = 50000,
    SCALAR_BYTES = 4096,
};

/* A site's calls on one GPU. A loop over the GPUs makes one call on each, and that is no repeat. */
struct gpu_calls {
    struct gpu_calls *next;
    int gpu;          /* its ordinal; -1 if that is unknown */
    uint64_t returns; /* calls with launches since the one before, as in a loop and not in set-up */
    uint64_t last_progress; /* the run's */
    uint64_t last_own;      /* the GPU's part of that */
};

/* The calls that one rule has counted at one site. */
struct site_stats {
    struct site_stats *older;     /* among all of the run's */
    struct site_stats *next_here; /* another rule's, at the same site */
    const struct rule *rule;
    const struct site *site;
    uint64_t last_progress;
    uint64_t calls, blocked_ns, bytes;
    struct gpu_calls *gpus;
    uint64_t returns; /* on the GPU with the most */
    uint64_t turns;   /* calls that waited for one GPU's new work while the others had none */
    unsigned last_thread;
    int last_gpu;
    void *state; /* the rule's own: state_bytes, zero at first */
};

/* One wait, with a site, before the run has taken it in. */
struct wait_case {
    const struct run *run;
    const struct event *event;
    unsigned thread;
    const struct last_copy *awaited_copy; /* if it waits for the stream of a copy just made */
    const struct rule *rule;
    struct site_stats **newest;
};

struct site_case {
    const struct run *run;
    const struct site_stats *stats;
    struct loop loop; /* of its line, in which it shows most clearly */
};

/* Counts the wait for its rule. NULL if memory is short. */
struct site_stats *count_call(const struct wait_case *wait);
/* NULL if the rule has counted nothing there, or `site` is NULL. */
struct site_stats *stats_at(const struct site *site, const struct rule *rule);
/* Whether the calls make several GPUs work one after another. */
bool gpus_take_turns(const struct site_stats *stats, const struct thresholds *thresholds);
uint64_t launches_between(const struct site_case *site);
void add_blocked_calls(struct text *cost, uint64_t calls, const char *name, uint64_t blocked_ns);
/* ", about every 12 launches" */
void add_pace(struct text *facts, const struct site_case *site);

/* ", at 9.9 GB/s" */
void add_bandwidth(struct text *facts, const struct copy_totals *copies);
/* NULL unless most of the site's bytes are in large copies. */
const struct copy_totals *large_copies_at(const struct site_case *site);

static inline bool is_read_back(const struct last_copy *copy)
{
    return copy->is_out && copy->bytes <= SCALAR_BYTES;
}

/* Python frameworks make every blocking copy out of an asynchronous one and a wait. */
static inline bool is_part_of_copy(const struct wait_case *wait)
{
    return wait->awaited_copy &&
           (is_read_back(wait->awaited_copy) || wait->event->wait.site->place.python_file);
}
