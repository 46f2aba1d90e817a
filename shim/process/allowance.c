#include "shim/process/allowance.h"

#include <stdatomic.h>

#include "analysis/time/units.h"

/*
 * A probe's call of the driver that takes longer was itself kept waiting, by a full queue or by a
 * module that is being loaded. The program would have had that wait without it.
 */
#define LONGEST_CALL (100 * MICROSECOND)

enum limit {
    NO_LIMIT,
    FOR_THE_ACCOUNT,
    FOR_DETAIL,
    PACE_OF_POLLS,
    PACE_OF_SAMPLES,
    PACE_OF_STACKS,
    LIMITS
};

/*
 * The two halves come to 0.13%, since the fixed cost of each call comes on top. A pace uses up its
 * half's savings within ten seconds.
 */
static const struct {
    uint64_t part_of_the_time;
    uint64_t savings_ns; /* no more is ever saved up */
    uint64_t debt_a_doubling_ns;
    unsigned most_doublings;
} limits[LIMITS] = {
    [FOR_THE_ACCOUNT] = {1500, 20 * MILLISECOND, 2 * MILLISECOND, 8},
    [FOR_DETAIL] = {1500, 25 * MILLISECOND},
    [PACE_OF_POLLS] = {300, MILLISECOND, MILLISECOND / 2, 3},
    [PACE_OF_SAMPLES] = {300, MILLISECOND / 2, MILLISECOND / 4, 4},
    [PACE_OF_STACKS] = {300, MILLISECOND},
};

static const struct {
    enum limit half, pace;
    /* A longer probe was kept waiting, or its process was stopped, and is not paid for. */
    uint64_t longest_ns;
} terms[PROBE_COUNT] = {
    [PROBE_SAMPLES] = {FOR_THE_ACCOUNT, PACE_OF_SAMPLES, LONGEST_CALL},
    [PROBE_MARKERS] = {FOR_THE_ACCOUNT, NO_LIMIT, LONGEST_CALL},
    [PROBE_POLLS] = {FOR_THE_ACCOUNT, PACE_OF_POLLS, LONGEST_CALL},
    [PROBE_PLACES] = {FOR_THE_ACCOUNT, NO_LIMIT, 100 * MILLISECOND},
    [PROBE_STACKS] = {FOR_DETAIL, PACE_OF_STACKS, 100 * MILLISECOND},
    [PROBE_STAMPS] = {FOR_DETAIL, NO_LIMIT, SECOND},
};

/* The moment by which all that has been spent will have been earned. */
static _Atomic uint64_t earned_at[LIMITS];
static _Atomic uint64_t taken_ns[PROBE_COUNT];

/* What has been spent and is yet to be earned. */
static uint64_t spent_at(enum limit limit, uint64_t now)
{
    if (limit == NO_LIMIT)
        return 0;
    uint64_t at = atomic_load_explicit(&earned_at[limit], memory_order_relaxed);
    if (at < now)
        atomic_compare_exchange_strong(&earned_at[limit], &at, now);
    return between(now, at) / limits[limit].part_of_the_time;
}

static double share_saved(enum limit limit, uint64_t now)
{
    uint64_t savings_ns = limits[limit].savings_ns;
    return share_of(between(spent_at(limit, now), savings_ns), savings_ns);
}

bool allowance_is_left(uint64_t now)
{
    return share_saved(FOR_DETAIL, now) > 0;
}

/* It is sure to be won until half of the savings are gone. */
bool allowance_draw(uint64_t now, uint64_t random)
{
    double lot = share_of(random % SECOND, 2 * SECOND);
    return lot < share_saved(FOR_DETAIL, now) && lot < share_saved(PACE_OF_STACKS, now);
}

static uint64_t doublings(enum limit limit, uint64_t now)
{
    uint64_t debt_ns = between(limits[limit].savings_ns, spent_at(limit, now));
    return debt_ns
               ? shorter(debt_ns / limits[limit].debt_a_doubling_ns, limits[limit].most_doublings)
               : 0;
}

unsigned allowance_slowdown(enum probe probe, uint64_t now)
{
    return 1U << longer(doublings(terms[probe].half, now), doublings(terms[probe].pace, now));
}

void allowance_count(enum probe probe, uint64_t ns)
{
    atomic_fetch_add_explicit(&taken_ns[probe], ns, memory_order_relaxed);
}

static void spend(enum limit limit, uint64_t ns)
{
    earned_at[limit] += ns * limits[limit].part_of_the_time;
}

/* A thread that lost its processor within a probe must not hold up the next ones for long. */
static void pay(enum probe probe, uint64_t ns, enum limit pace)
{
    if (ns > terms[probe].longest_ns)
        return;
    allowance_count(probe, ns);
    spend(terms[probe].half, ns);
    if (pace != NO_LIMIT)
        spend(pace, shorter(ns, limits[pace].savings_ns));
}

void allowance_pay(enum probe probe, uint64_t ns)
{
    pay(probe, ns, terms[probe].pace);
}

void allowance_pay_for_first(enum probe probe, uint64_t ns)
{
    pay(probe, ns, NO_LIMIT);
}

void allowance_forgive(void)
{
    earned_at[FOR_THE_ACCOUNT] = earned_at[PACE_OF_POLLS] = earned_at[PACE_OF_SAMPLES] = 0;
}

void allowance_move_to(struct run *run)
{
    for (enum probe probe = 0; probe < PROBE_COUNT; probe++)
        run->probe_ns[probe] += taken_ns[probe] ? atomic_exchange(&taken_ns[probe], 0) : 0;
}

void allowance_after_fork(void)
{
    for (enum limit limit = 0; limit < LIMITS; limit++)
        earned_at[limit] = 0;
    for (enum probe probe = 0; probe < PROBE_COUNT; probe++)
        taken_ns[probe] = 0;
}
