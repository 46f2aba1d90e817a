/*
 * Short records of a run that other ranks' records can be laid beside. They go by the number of a
 * collective, which all ranks agree on, so no clocks have to agree.
 */
#pragma once

#include "analysis/run/stacks/tree.h"

enum {
    WORK_SAMPLES = 32,
    KEPT_PAUSES = 8,
    TOTAL_BINS = 64,
    TOTAL_COLUMNS = 32,
};

/* The work before some of a group's collectives. At one level, all ranks keep the same ones. */
struct work_samples {
    unsigned level; /* one collective in two to this power is kept */
    size_t count;
    uint64_t numbers[WORK_SAMPLES], blocks[WORK_SAMPLES];
};

void work_samples_add(struct work_samples *samples, uint64_t number, uint64_t blocks);

#define SHORTEST_PAUSE (20 * MILLISECOND)

/* Idle gaps of one cause that are so long that the polls miss none. */
struct pauses {
    uint64_t count, ns;
    uint64_t after[KEPT_PAUSES]; /* the collectives before each of the latest, the oldest first */
    struct stack *stack;         /* of the latest */
};

void pauses_add(struct pauses *pauses, uint64_t collectives, uint64_t ns, struct stack *stack);

/* A total as it stood at the end of each bin of time. The bins double in width. */
struct growing_total {
    uint64_t width_ns, now_ns;
    uint64_t totals[TOTAL_BINS];
};

/* `at_ns` counts from the start of the run. */
void growing_total_note(struct growing_total *total, uint64_t at_ns, uint64_t value_ns);
/* By how much it grew in each equal part of the run, in percent of that part's length. */
void growing_total_shares(const struct growing_total *total, uint64_t percents[TOTAL_COLUMNS]);
