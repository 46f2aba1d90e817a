/* How often a kernel, a graph or a wait comes round among its GPU's kernels. */
#pragma once

#include "analysis/time/units.h"

enum {
    PACE_DISTANCES = 32
};

/*
 * The kernels that a GPU has been given so far. Launches have an exact order only within a thread,
 * so it is the thread's count that shows a pattern.
 */
struct position {
    uint64_t in_gpu, in_thread;
};

/* All zero is empty. Launches in a row, as over the chunks of one tensor, are one run. */
struct pace {
    uint64_t runs;
    struct position first, last;        /* at which its first and last runs began */
    uint64_t in_a_row;                  /* launches of the last run, after its first */
    uint32_t distances[PACE_DISTANCES]; /* of its latest runs from the ones before, in a ring */
};

static inline void pace_add_run(struct pace *pace, struct position now)
{
    if (!pace->runs)
        pace->first = now;
    pace->distances[pace->runs++ % PACE_DISTANCES] =
        (uint32_t)(now.in_thread - pace->last.in_thread);
    pace->last = now;
    pace->in_a_row = 0;
}

static inline void pace_add(struct pace *pace, struct position now)
{
    if (pace->runs && now.in_thread == pace->last.in_thread + pace->in_a_row + 1)
        pace->in_a_row++;
    else
        pace_add_run(pace, now);
}

/* For a wait or a gap. Several with no kernel between them are one. */
static inline void pace_add_pause(struct pace *pace, uint64_t kernels)
{
    if (pace->last.in_gpu != kernels)
        pace_add_run(pace, (struct position){kernels, kernels});
}

static inline uint64_t pace_reach(const struct pace *pace)
{
    return pace->last.in_gpu + pace->in_a_row - pace->first.in_gpu;
}

/* The shortest part of the GPU's launches in which something's runs repeat. */
struct cycle {
    uint64_t count;       /* how often it has come round */
    double kernels;       /* in each, on average */
    uint64_t first, last; /* positions in the GPU */
};

/* All zero unless it has kept to one cycle from its first run to its last. */
struct cycle pace_cycle(const struct pace *pace);
