/* From sampled durations to each kernel's and graph's GPU time, held to the busy time of the polls.
 */
#pragma once

#include "analysis/run/kernels/grid_groups.h"

/* Takes an EVENT_SAMPLE, and tells the sampler when the next is due. */
void estimates_add_sample(struct run *run, const struct event *event);
/* Refreshes every estimate, and the run's total. */
void estimates_refresh(struct run *run);
/* A pair of timing events itself takes 2.7 us, give or take one. */
static inline bool estimate_is_rough(const struct estimate *estimate)
{
    return estimate->samples && estimate->ns < 5.0 * MICROSECOND * (double)estimate->launches;
}

/* Whether so much was timed that a share of that is about a share of the whole. */
static inline bool shares_can_be_given(uint64_t untimed_gap, uint64_t launches)
{
    return untimed_gap <= launches / 3;
}

/*
 * The time that a finding may rest on, in graphs too; negative if there is none. It leaves out
 * what may have been other processes' turns.
 */
double grid_group_believed_ns(const struct run *run, const struct grid_group *group);
/* The part of that, `ns`, which shows how long a launch is, and cannot be some other work's. */
double grid_group_sure_ns(const struct grid_group *group, double ns);
/* Its runs that these cover. */
uint64_t grid_group_timed_runs(const struct grid_group *group);
