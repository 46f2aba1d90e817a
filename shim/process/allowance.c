#include "shim/process/allowance.h"

#include <stdatomic.h>

#include "analysis/time/units.h"

/* No more is ever saved up in a half. It pays for the first look at each place in the code. */
#define SAVINGS (30 * MILLISECOND)
#define DEBT_A_DOUBLING (10 * MILLISECOND)
/*
 * A probe's call of the driver that takes longer was itself kept waiting, by a full queue or by a
 * module that is being loaded. The program would have had that wait without it.
 */
#define LONGEST_CALL (100 * MICROSECOND)

enum {
    PART_OF_THE_TIME = 1000, /* for each half */
    MOST_DOUBLINGS = 8,
};

enum half {
    FOR_THE_ACCOUNT,
    FOR_DETAIL,
    HALVES
};

static const struct {
    enum half half;
    /* A longer probe was kept waiting, or its process was stopped, and is not paid for. */
    uint64_t longest_ns;
} terms[PROBE_COUNT] = {
    [PROBE_SAMPLES] = {FOR_THE_ACCOUNT, LONGEST_CALL},
    [PROBE_MARKERS] = {FOR_THE_ACCOUNT, LONGEST_CALL},
    [PROBE_POLLS] = {FOR_THE_ACCOUNT, LONGEST_CALL},
    [PROBE_PLACES] = {FOR_THE_ACCOUNT, 100 * MILLISECOND},
    [PROBE_STACKS] = {FOR_DETAIL, 100 * MILLISECOND},
    [PROBE_STAMPS] = {FOR_DETAIL, SECOND},
};

/* The moment by which all that has been spent will have been earned. */
static _Atomic uint64_t earned_at[HALVES];
static _Atomic uint64_t taken_ns[PROBE_COUNT];

/* What has been spent and is yet to be earned, in the time that it takes to earn it. */
static uint64_t spent_at(enum half half, uint64_t now)
{
    uint64_t at = atomic_load_explicit(&earned_at[half], memory_order_relaxed);
    if (at < now)
        atomic_compare_exchange_strong(&earned_at[half], &at, now);
    return between(now, at);
}

static uint64_t savings_at(uint64_t now)
{
    return between(spent_at(FOR_DETAIL, now), SAVINGS * PART_OF_THE_TIME);
}

bool allowance_is_left(uint64_t now)
{
    return savings_at(now);
}

bool allowance_draw(uint64_t now, uint64_t random)
{
    return random % (SAVINGS * PART_OF_THE_TIME / 2) < savings_at(now);
}

unsigned allowance_slowdown(uint64_t now)
{
    uint64_t debt_ns = between(SAVINGS, spent_at(FOR_THE_ACCOUNT, now) / PART_OF_THE_TIME);
    return 1U << shorter(debt_ns / DEBT_A_DOUBLING, MOST_DOUBLINGS);
}

void allowance_count(enum probe probe, uint64_t ns)
{
    atomic_fetch_add_explicit(&taken_ns[probe], ns, memory_order_relaxed);
}

void allowance_pay(enum probe probe, uint64_t ns)
{
    if (ns > terms[probe].longest_ns)
        return;
    allowance_count(probe, ns);
    earned_at[terms[probe].half] += ns * PART_OF_THE_TIME;
}

void allowance_forgive(void)
{
    earned_at[FOR_THE_ACCOUNT] = 0;
}

void allowance_move_to(struct run *run)
{
    for (enum probe probe = 0; probe < PROBE_COUNT; probe++)
        run->probe_ns[probe] += taken_ns[probe] ? atomic_exchange(&taken_ns[probe], 0) : 0;
}

void allowance_after_fork(void)
{
    for (enum half half = 0; half < HALVES; half++)
        earned_at[half] = 0;
    for (enum probe probe = 0; probe < PROBE_COUNT; probe++)
        taken_ns[probe] = 0;
}
