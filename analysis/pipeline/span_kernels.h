/*
 * The launches and samples of a span. One kernel and grid can take a microsecond in one test and a
 * second in the next, so a span counts and times its kernels as a new process would.
 */
#pragma once

#include "analysis/run/kernels/grid_groups.h"

struct span_group {
    UT_hash_handle hh;
    const struct grid_group *key;
    struct grid_group own; /* its counts, its samples and its time in graphs */
    uint64_t runs[WAYS_TO_RUN];
};

/* All zero is empty. */
struct span_kernels {
    struct span_group *groups;
    struct span_graph *graphs;
    bool is_flawed; /* memory ran out */
};

/* What the run does from now on goes into `kernels`, which must be empty. */
void span_kernels_begin(struct span_kernels *kernels, struct run *run, uint64_t now);
void span_kernels_free(struct span_kernels *kernels);
/* In place of run_add_event. */
void span_kernels_add_event(struct span_kernels *kernels, struct run *run,
                            const struct event *event, unsigned thread);
/* Brings the time in graphs up to date. Call it after estimates_refresh. */
void span_kernels_refresh(struct span_kernels *kernels);
/* NULL if it has not run in the span. */
struct span_group *span_group_of(const struct span_kernels *kernels,
                                 const struct grid_group *group);
/* As the `ns` of a group. */
double span_group_ns(const struct span_group *row, const struct run *run);
