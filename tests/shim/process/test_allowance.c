/* What the probes may take, and the report's statement of what they took. */
#include <stdio.h>

#include "shim/process/allowance.h"
#include "tests/support/scripts.h"

/* A stack of 50 us is wanted every 100 us. */
static uint64_t taken_by_stacks(uint64_t from, uint64_t to)
{
    uint64_t taken = 0;
    for (uint64_t now = from; now < to; now += 100 * MICROSECOND) {
        if (!allowance_draw(now, hash_mix(hash_mix(now))))
            continue;
        allowance_pay(PROBE_STACKS, 50 * MICROSECOND);
        taken += 50 * MICROSECOND;
    }
    return taken;
}

/* A probe that takes 50 us of each millisecond, unless it is slowed. */
static uint64_t taken_by(enum probe probe, uint64_t from, uint64_t to)
{
    uint64_t taken = 0;
    for (uint64_t now = from; now < to; now += MILLISECOND * allowance_slowdown(probe, now)) {
        allowance_pay(probe, 50 * MICROSECOND);
        taken += 50 * MICROSECOND;
    }
    return taken;
}

Test(allowance, samples_and_stacks_take_under_a_hundredth_of_the_first_second)
{
    uint64_t samples = taken_by(PROBE_SAMPLES, SECOND, 2 * SECOND);
    cr_assert_eq(allowance_slowdown(PROBE_POLLS, 2 * SECOND), 1, "samples have slowed the polls");
    uint64_t stacks = taken_by_stacks(SECOND, 2 * SECOND);
    cr_assert(samples > 3 * MILLISECOND && stacks > 3 * MILLISECOND);
    cr_assert_lt(samples + stacks, 10 * MILLISECOND);
}

Test(allowance, samples_and_stacks_have_spent_their_savings_after_ten_seconds)
{
    taken_by(PROBE_SAMPLES, SECOND, 11 * SECOND);
    taken_by_stacks(SECOND, 11 * SECOND);
    uint64_t taken = taken_by(PROBE_SAMPLES, 11 * SECOND, 21 * SECOND) +
                     taken_by_stacks(11 * SECOND, 21 * SECOND);
    cr_assert_lt(taken, 20 * MILLISECOND);
}

Test(allowance, the_first_looks_at_many_kernels_leave_the_loop_its_pace)
{
    cr_assert(allowance_draw(SECOND, 1));
    cr_assert_eq(allowance_slowdown(PROBE_SAMPLES, SECOND), 1);
    for (int i = 0; i < 200; i++) {
        allowance_pay_for_first(PROBE_SAMPLES, 50 * MICROSECOND);
        allowance_pay_for_first(PROBE_STACKS, 50 * MICROSECOND);
    }
    cr_assert(allowance_draw(SECOND, SECOND - 1));
    cr_assert_eq(allowance_slowdown(PROBE_SAMPLES, SECOND), 1);
}

Test(allowance, a_probe_that_always_asks_gets_its_savings_and_then_its_half)
{
    uint64_t taken = taken_by_stacks(SECOND, 101 * SECOND);
    cr_assert_float_eq((double)taken / MILLISECOND, 25 + 67, 1);
    struct run *run = calloc(1, sizeof(*run));
    allowance_move_to(run);
    allowance_move_to(run);
    cr_assert_eq(run->probe_ns[PROBE_STACKS], taken);
    free(run);
}

Test(allowance, a_long_rest_saves_no_more_than_the_start)
{
    cr_assert(allowance_is_left(1000 * SECOND));
    allowance_pay(PROBE_STAMPS, 26 * MILLISECOND);
    cr_assert_not(allowance_is_left(1000 * SECOND));
    cr_assert(allowance_is_left(1002 * SECOND));
}

Test(allowance, a_costly_probe_of_the_account_slows_until_it_keeps_to_its_half)
{
    cr_assert_lt(taken_by(PROBE_POLLS, SECOND, 31 * SECOND), 60 * MILLISECOND);
    cr_assert_float_eq((double)taken_by(PROBE_POLLS, 31 * SECOND, 131 * SECOND) / MILLISECOND, 67,
                       2);
    cr_assert(allowance_is_left(131 * SECOND), "it has taken from the other half");
    allowance_forgive();
    cr_assert_eq(allowance_slowdown(PROBE_POLLS, 131 * SECOND), 1);
}

Test(allowance, stacks_do_not_slow_the_account)
{
    cr_assert(allowance_is_left(SECOND));
    allowance_pay(PROBE_STACKS, 90 * MILLISECOND);
    cr_assert_eq(allowance_slowdown(PROBE_POLLS, SECOND), 1);
}

Test(allowance, a_probe_does_not_pay_for_a_full_queue_or_a_stopped_process)
{
    cr_assert(allowance_is_left(SECOND));
    cr_assert_eq(allowance_slowdown(PROBE_POLLS, SECOND), 1);
    for (int i = 0; i < 100; i++)
        allowance_pay(PROBE_SAMPLES, 5 * MILLISECOND);
    allowance_pay(PROBE_STACKS, 3 * SECOND);
    cr_assert_eq(allowance_slowdown(PROBE_SAMPLES, SECOND), 1);
    cr_assert(allowance_is_left(SECOND));
}

/* The waits keep the pool of events from filling, which would itself limit the samples. */
static json_t *often_replayed_graph(const char *environment)
{
    char text[512];
    (void)snprintf(text, sizeof(text),
                   "mapfile -t rounds < <(yes $'replay n=5000\\ndevsync' | head -600)\n"
                   "%s record r host init 'kernel us=1' 'stream s=1' "
                   "'begin s=1; launch s=1; end s=1' instantiate \"${rounds[@]}\"\n"
                   "warplint report r --format json",
                   environment);
    return json_array_get(at(script_json(text), "graphs"), 0);
}

Test(allowance, costly_samples_come_more_seldom_and_still_give_the_time)
{
    long cheap = number_at(often_replayed_graph(""), "samples");
    json_t *graph = often_replayed_graph("FAKE_SLOW_EVENTS=1");
    long costly = number_at(graph, "samples");
    cr_assert(costly > 0 && costly < cheap / 2, "%ld costly samples, %ld cheap", costly, cheap);
    cr_assert_float_eq((double)number_at(graph, "gpu_ns"), 1.5e9, 0.3e9);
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
