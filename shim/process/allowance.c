#include "shim/process/allowance.h"

#include <stdatomic.h>

#include "analysis/time/units.h"

/* No more than this is ever saved up. It pays for the first look at each place in the code. */
#define SAVINGS (30 * MILLISECOND)

enum {
    PART_OF_THE_TIME = 500
};

/* The moment by which all that has been spent will have been earned. */
static _Atomic uint64_t earned_at;
static _Atomic uint64_t taken_ns[PROBE_COUNT];

/* In the time that it takes to earn them. */
static uint64_t savings_at(uint64_t now)
{
    uint64_t at = atomic_load_explicit(&earned_at, memory_order_relaxed);
    if (at < now)
        atomic_compare_exchange_strong(&earned_at, &at, now);
    return between(longer(at, now), now + SAVINGS * PART_OF_THE_TIME);
}

bool allowance_is_left(uint64_t now)
{
    return savings_at(now);
}

bool allowance_draw(uint64_t now, uint64_t random)
{
    return random % (SAVINGS * PART_OF_THE_TIME / 2) < savings_at(now);
}

void allowance_count(enum probe probe, uint64_t ns)
{
    atomic_fetch_add_explicit(&taken_ns[probe], ns, memory_order_relaxed);
}

void allowance_pay(enum probe probe, uint64_t ns)
{
    allowance_count(probe, ns);
    earned_at += ns * PART_OF_THE_TIME;
}

void allowance_move_to(struct run *run)
{
    for (enum probe probe = 0; probe < PROBE_COUNT; probe++)
        run->probe_ns[probe] += taken_ns[probe] ? atomic_exchange(&taken_ns[probe], 0) : 0;
}

void allowance_after_fork(void)
{
    earned_at = 0;
    for (enum probe probe = 0; probe < PROBE_COUNT; probe++)
        taken_ns[probe] = 0;
}
