/* From sampled durations to each kernel's and graph's GPU time, held to the busy time of the polls.
 */
#pragma once

#include "analysis/run/kernels/grid_groups.h"

/* These two take an EVENT_SAMPLE. The ticket is all zero if it is no longer out. */
struct ticket ticket_of_sample(const struct run *run, const struct event *event);
void estimates_add_sample(struct run *run, const struct event *event);
/* Tells the sampler when the next sample of the group's configuration is due, by these timings. */
void estimates_plan_sample(const struct run *run, const struct grid_group *group,
                           const struct timings *timings, uint64_t launches);
/* Refreshes every estimate, and the run's total. */
void estimates_refresh(struct run *run);

/* The share of a sample's time that was not other processes' turns. */
static inline double own_share(const struct run *run, int ordinal)
{
    return 1 - run->profile.gpus[ordinal].others_share;
}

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
