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

void allowance_pay(uint64_t ns)
{
    earned_at += ns * PART_OF_THE_TIME;
}
