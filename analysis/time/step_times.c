#include "analysis/time/step_times.h"

#include <stdbool.h>

/* By how much the kernels of two steps may differ, and those of two loops must. */
#define SAME_STEP 0.02
#define OTHER_LOOP 0.1

enum {
    FEWEST_STEPS = 20,
    /* After so many steps with no drain at the same point of a step, any drain will do. */
    MOST_JOINED = 8,
    TAIL_PART = 100,
    BUCKET_BITS = 4,
    FINEST_BITS = 10,
};

static double distance(double a, double b)
{
    return a > b ? a - b : b - a;
}

void step_times_follow(struct step_times *times, double kernels)
{
    if (kernels > 0 && distance(kernels, times->kernels) > OTHER_LOOP * kernels)
        *times = (struct step_times){0};
    times->kernels = kernels > 0 ? kernels : times->kernels;
}

/* Like a floating-point number: the place of the top bit, and the bits that follow it. */
static void count_steps(struct step_times *times, uint64_t ns, uint64_t count)
{
    ns = longer(ns, 1 << FINEST_BITS);
    unsigned top = 63 - (unsigned)__builtin_clzll(ns);
    uint64_t bucket = (uint64_t)(top - FINEST_BITS) * BUCKETS_A_DOUBLING +
                      (ns >> (top - BUCKET_BITS)) % BUCKETS_A_DOUBLING;
    times->buckets[shorter(bucket, STEP_BUCKETS - 1)] += count;
    times->count += count;
}

static uint64_t middle_of(size_t bucket)
{
    return (2 * (BUCKETS_A_DOUBLING + bucket % BUCKETS_A_DOUBLING) + 1)
           << (bucket / BUCKETS_A_DOUBLING + FINEST_BITS - BUCKET_BITS - 1);
}

/* Steps with no drain between them share their time evenly, but a pause belongs to one of them. */
void step_times_add(struct step_times *times, const struct drain *drain, uint64_t at)
{
    if (times->kernels <= 0)
        return;
    double steps = (double)(drain->kernels - times->start.kernels) / times->kernels;
    uint64_t whole = (uint64_t)(steps + 0.5);
    uint64_t pause_ns = between(drain->done_at, drain->resumed_at);
    uint64_t before_ns = shorter(pause_ns, between(drain->done_at, at));
    bool ends_step = whole >= MOST_JOINED ||
                     (whole && distance(steps, (double)whole) <= SAME_STEP * (double)whole);
    times->longest_pause_ns = longer(times->longest_pause_ns, ends_step ? before_ns : pause_ns);
    if (times->start.at && !ends_step)
        return;
    if (times->start.at) {
        uint64_t each_ns =
            scaled(between(times->start.at + times->longest_pause_ns, at), 1 / steps);
        count_steps(times, each_ns, whole - 1);
        count_steps(times, each_ns + times->longest_pause_ns, 1);
    }
    times->start.kernels = drain->kernels;
    times->start.at = at;
    times->longest_pause_ns = pause_ns - before_ns;
}

/* Of the step that has `slower` others above it. */
static uint64_t time_below(const struct step_times *times, uint64_t slower)
{
    size_t bucket = STEP_BUCKETS - 1;
    for (; bucket && times->buckets[bucket] <= slower; bucket--)
        slower -= times->buckets[bucket];
    return middle_of(bucket);
}

void step_times_describe(const struct step_times *times, struct step *step)
{
    if (times->count < FEWEST_STEPS || !step->count)
        return;
    step->median_ns = time_below(times, times->count / 2);
    step->tail_ns = time_below(times, (times->count - 1) / TAIL_PART);
}
