#include "analysis/time/drains.h"

#include <string.h>

/* Steps that take less in all fall between a few polls. */
#define SHORTEST_LOOP (10 * MILLISECOND)
/* A lap that is this much slower than the usual one has a pause in it. */
#define SLOW_LAP 1.5

enum {
    LAPS = 8,
    /* Of a lap, no more than this part may be in doubt, or be launches outside the loop. */
    TOLERATED_PART = 10,
};

static uint64_t reach_of(const struct drain *drain)
{
    return drain[1].kernels - drain[-1].kernels;
}

static void thin_out(struct drains *drains)
{
    struct drain *end = drains->rows + drains->count;
    struct drain *least = drains->rows + 1;
    for (struct drain *one = least; one < end - 1; one++)
        least = reach_of(one) < reach_of(least) ? one : least;
    memmove(least, least + 1, (size_t)(end - least - 1) * sizeof(*least));
    drains->count--;
}

void drains_add(struct drains *drains, struct drain drain)
{
    const struct drain *end = drains->rows + drains->count;
    if (drains->count && end[-1].kernels == drain.kernels)
        return;
    if (drains->count > 1 && (drain.kernels - end[-2].kernels) * MAX_DRAINS < drain.kernels)
        drains->count--;
    if (drains->count == MAX_DRAINS)
        thin_out(drains);
    drains->rows[drains->count++] = drain;
}

/* From one drain to a later one. */
struct lap {
    uint64_t kernels, ns, busy_ns;
};

/* All zero unless nearly all of it is the loop's. */
static struct lap lap_between(const struct drain *a, const struct drain *b, struct cycle cycle)
{
    uint64_t end_at = b->kernels < cycle.last && b->resumed_at ? b->resumed_at : b->done_at;
    struct lap lap = {b->kernels - a->kernels, between(a->resumed_at, end_at),
                      b->busy_ns - a->busy_ns};
    uint64_t outside = between(a->kernels + (uint64_t)cycle.kernels, cycle.first) +
                       between(cycle.last + (uint64_t)cycle.kernels, b->kernels);
    bool is_sure = outside * TOLERATED_PART <= lap.kernels &&
                   (end_at != b->done_at || b->doubt_ns * TOLERATED_PART <= lap.ns);
    return is_sure ? lap : (struct lap){0};
}

/* Returns how many there are. A long busy spell is a lap by itself, without what came before. */
static unsigned find_laps(const struct drains *drains, struct cycle cycle,
                          struct lap laps[MAX_DRAINS])
{
    uint64_t least = longer((cycle.last - cycle.first) / LAPS, (uint64_t)cycle.kernels);
    unsigned count = 0;
    const struct drain *start = drains->rows;
    for (const struct drain *end = start + 1; end < drains->rows + drains->count; end++) {
        if (end[-1].kernels <= cycle.first || end->kernels - end[-1].kernels >= least)
            start = end - 1;
        if (end->kernels - start->kernels < least)
            continue;
        laps[count] = lap_between(start, end, cycle);
        count += laps[count].kernels > 0;
        start = end;
    }
    return count;
}

static double pace_of(const struct lap *lap)
{
    return (double)lap->ns / (double)lap->kernels;
}

static struct lap sum_up_to(const struct lap *laps, unsigned count, double slowest)
{
    struct lap sum = {0};
    for (const struct lap *lap = laps; lap < laps + count; lap++)
        if (pace_of(lap) <= slowest)
            sum = (struct lap){sum.kernels + lap->kernels, sum.ns + lap->ns,
                               sum.busy_ns + lap->busy_ns};
    return sum;
}

/* The pace that a third of the launches keep to, or beat. */
static double usual_pace(const struct lap *laps, unsigned count)
{
    double usual = __builtin_inf();
    uint64_t all = sum_up_to(laps, count, usual).kernels;
    for (const struct lap *lap = laps; lap < laps + count; lap++)
        if (pace_of(lap) < usual && sum_up_to(laps, count, pace_of(lap)).kernels * 3 >= all)
            usual = pace_of(lap);
    return usual;
}

struct step drains_step(const struct drains *drains, struct cycle cycle)
{
    struct lap laps[MAX_DRAINS] = {0};
    unsigned count = find_laps(drains, cycle, laps);
    struct lap sum = sum_up_to(laps, count, usual_pace(laps, count) * SLOW_LAP);
    if (sum.ns < SHORTEST_LOOP || sum.kernels * 4 < cycle.last - cycle.first)
        return (struct step){0};
    double part = cycle.kernels / (double)sum.kernels;
    return (struct step){cycle.count, scaled(sum.ns, part),
                         scaled(shorter(sum.busy_ns, sum.ns), part)};
}
