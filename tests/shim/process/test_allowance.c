/* What the probes may take, and the report's statement of what they took. */
#include "shim/process/allowance.h"
#include "tests/support/scripts.h"

Test(allowance, a_probe_that_always_asks_gets_its_savings_and_then_a_five_hundredth)
{
    uint64_t taken = 0;
    for (uint64_t now = SECOND; now < 101 * SECOND; now += 100 * MICROSECOND) {
        if (!allowance_draw(now, hash_mix(hash_mix(now))))
            continue;
        allowance_pay(PROBE_STACKS, 50 * MICROSECOND);
        taken += 50 * MICROSECOND;
    }
    cr_assert_float_eq((double)taken / MILLISECOND, 30 + 200, 1);
    struct run *run = calloc(1, sizeof(*run));
    allowance_move_to(run);
    allowance_move_to(run);
    cr_assert_eq(run->probe_ns[PROBE_STACKS], taken);
    free(run);
}

Test(allowance, a_long_rest_saves_no_more_than_the_start)
{
    cr_assert(allowance_is_left(1000 * SECOND));
    allowance_pay(PROBE_STAMPS, 31 * MILLISECOND);
    cr_assert_not(allowance_is_left(1000 * SECOND));
    cr_assert(allowance_is_left(1001 * SECOND));
}

#define LOOP "host init 'kernel us=200' 'launch n=200' devsync"

Test(allowance, the_report_says_what_each_probe_took)
{
    struct outcome o = script("record r " LOOP "; warplint report r --full");
    assert_has(o.out, ": timing launches\n");
    assert_has(o.out, ": reading the stacks of launches\n");
    o = script("WARPLINT_TIMING=0 record r " LOOP "; warplint report r --full");
    assert_lacks(o.out, "own measuring");
}
