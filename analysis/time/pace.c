#include "analysis/time/pace.h"

#include <stdbool.h>

/* By how much a cycle may differ from the one before, and the latest ones from all that there were.
 */
#define UNEVENNESS 0.05
#define DRIFT 0.2

/* 0 is the latest. */
static uint64_t distance_at(const struct pace *pace, uint64_t age)
{
    return pace->distances[(pace->runs - 1 - age) % PACE_DISTANCES];
}

static bool differ(uint64_t difference, uint64_t whole, double share)
{
    return difference > scaled(whole, share);
}

static uint64_t apart(uint64_t a, uint64_t b)
{
    return longer(a, b) - shorter(a, b);
}

/* Whether its distances repeat after so many runs, as a layer's kernel does after all the layers.
 */
static bool repeats_after(const struct pace *pace, uint64_t known, uint64_t runs)
{
    uint64_t sum = 0;
    uint64_t mismatch = 0;
    for (uint64_t age = 0; age + runs < known; age++) {
        sum += distance_at(pace, age);
        mismatch += apart(distance_at(pace, age), distance_at(pace, age + runs));
    }
    return !differ(mismatch, sum, UNEVENNESS);
}

struct cycle pace_cycle(const struct pace *pace)
{
    /* A loop of one kernel is one long run. */
    if (pace->in_a_row * 2 > pace_reach(pace))
        return (struct cycle){pace->in_a_row + 1, 1, pace->last.in_gpu,
                              pace->last.in_gpu + pace->in_a_row};
    uint64_t known = shorter(between(1, pace->runs), PACE_DISTANCES);
    uint64_t runs = 1;
    while (2 * runs <= known && !repeats_after(pace, known, runs))
        runs++;
    if (2 * runs > known)
        return (struct cycle){0};
    uint64_t cycles = known / runs;
    uint64_t sum = 0;
    for (uint64_t age = 0; age < cycles * runs; age++)
        sum += distance_at(pace, age);
    uint64_t all = between(pace->first.in_thread, pace->last.in_thread);
    if (differ(apart(sum * (pace->runs - 1) / longer(cycles * runs, 1), all), all, DRIFT))
        return (struct cycle){0};
    double kernels =
        (double)((pace->last.in_gpu - pace->first.in_gpu) * runs) / (double)(pace->runs - 1);
    return (struct cycle){pace->runs / runs, kernels, pace->first.in_gpu, pace->last.in_gpu};
}
