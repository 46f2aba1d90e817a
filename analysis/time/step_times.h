/* How long single steps take, from the moments at which the GPU had finished all of its work. */
#pragma once

#include "analysis/time/drains.h"

enum {
    BUCKETS_A_DOUBLING = 16,
    STEP_BUCKETS = 32 * BUCKETS_A_DOUBLING,
};

/* All zero is empty. */
struct step_times {
    double kernels; /* in a step; 0 until that is known */
    struct {
        uint64_t kernels, at;
    } start;                   /* of the steps that are under way */
    uint64_t longest_pause_ns; /* since then */
    uint64_t count;
    uint64_t buckets[STEP_BUCKETS];
};

/* Starts again if that is another step than before. */
void step_times_follow(struct step_times *times, double kernels);
/* The first launch after a drain has come. `at` is a moment of the drain that is known exactly. */
void step_times_add(struct step_times *times, const struct drain *drain, uint64_t at);
/* Gives the step its median and its tail, if enough steps were timed singly. */
void step_times_describe(const struct step_times *times, struct step *step);
