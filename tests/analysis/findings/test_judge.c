/* The judge, on accounts that are given by hand. */
#include <criterion/criterion.h>

#include "analysis/findings/judge.h"

#define MS MILLISECOND

static const struct judge at_exit = {0.05, 5, true, 1000, {100 * SECOND}};
static const struct judge running = {0.05, 5, false, 1000, {100 * SECOND}};

/* Zero stands for no pause among the returns, and for as many polls as could be wished. */
struct turns_of {
    uint64_t returns, ms, lost_ms, kernels, largest_ms, polls, blocked_ms, in_a_row;
    unsigned scale;
};

static void add_turns(struct line_account *line, struct turns_of its)
{
    line->tally.turns[its.scale] =
        (struct turns){its.returns, its.ms * MS, its.kernels, its.blocked_ms * MS};
    line->losses[its.scale] = (struct loss){its.lost_ms * MS, its.polls ? its.polls : 100000};
    line->tally.peaks.lost_ns[its.scale] = its.largest_ms * MS;
    uint64_t in_a_row = its.in_a_row ? its.in_a_row : its.returns;
    double part = share_of(in_a_row, its.returns);
    for (unsigned scale = its.scale; scale < SCALES; scale++)
        line->tally.peaks.streaks[scale] =
            (struct turn_streak){in_a_row, scaled(its.ms * MS, part), scaled(its.kernels, part)};
}

static struct verdict verdict_on(const struct judge *judge, struct stake stake,
                                 struct turns_of turns)
{
    struct line_account line = {0};
    add_turns(&line, turns);
    return judge_line(judge, &line, stake);
}

#define assert_judged(expected, judge, ...)                                                        \
    cr_assert_eq(verdict_on(&(judge), (struct stake){1}, (struct turns_of){__VA_ARGS__}).severity, \
                 SEVERITY_##expected)

Test(judge, the_share_of_the_loop_decides)
{
    assert_judged(WARNING, at_exit, 100, 10000, 520);
    assert_judged(NOTE, at_exit, 100, 10000, 480);
    assert_judged(NOTE, at_exit, 100, 10000, 110);
    assert_judged(NONE, at_exit, 100, 10000, 90);
}

Test(judge, one_long_pause_is_left_out_of_the_severity_but_not_of_the_gain)
{
    struct verdict verdict = verdict_on(&at_exit, (struct stake){1},
                                        (struct turns_of){100, 10000, 3300, .largest_ms = 3000});
    cr_assert_eq(verdict.severity, SEVERITY_NOTE);
    cr_assert_eq(verdict.gain.ns, 3300 * MS);
    cr_assert_float_eq(verdict.gain.share, 0.33, 1e-9);
    cr_assert_not(verdict.gain.is_bound);
}

Test(judge, idle_time_that_the_probes_may_have_caused_makes_no_warning)
{
    struct judge probed = {0.05, 5, true, 1000, {40 * MS, 32 * MS}, 10 * MS};
    assert_judged(WARNING, at_exit, 1000, 40, 7, .kernels = 800);
    assert_judged(NONE, probed, 1000, 40, 7, .kernels = 800);
    assert_judged(NOTE, probed, 1000, 40, 7, .kernels = 700);
    assert_judged(WARNING, probed, 1000, 40, 7, .kernels = 300);
}

Test(judge, a_line_bears_only_its_part_of_the_probes)
{
    struct judge probed = {0.05, 5, true, 1000, {70 * MS, 8 * MS}, 20 * MS};
    assert_judged(WARNING, probed, 1000, 70, 14, .kernels = 1000);
    assert_judged(NOTE, probed, 1000, 70, 4, .kernels = 1000);
}

Test(judge, a_gain_near_the_threshold_needs_more_polls)
{
    assert_judged(NOTE, at_exit, 100, 10000, 1000, .polls = 8);
    assert_judged(WARNING, at_exit, 100, 10000, 1000, .polls = 10);
    assert_judged(WARNING, at_exit, 100, 10000, 9000, .polls = 3);
    assert_judged(NOTE, at_exit, 100, 10000, 150, .polls = 1);
}

Test(judge, a_short_loop_counts_if_it_is_much_of_the_run_or_has_many_returns)
{
    assert_judged(NOTE, at_exit, 100, 2400, 1000, .kernels = 190);
    assert_judged(WARNING, at_exit, 100, 2600, 1000, .kernels = 190);
    assert_judged(WARNING, at_exit, 100, 2400, 1000, .kernels = 210);
    assert_judged(NOTE, at_exit, 499, 2400, 1000);
    assert_judged(WARNING, at_exit, 500, 2400, 1000);
    assert_judged(WARNING, at_exit, 5, 10000, 5000);
    assert_judged(NONE, at_exit, 4, 10000, 5000);
}

Test(judge, many_bursts_are_no_loop)
{
    assert_judged(NOTE, at_exit, 1000, 10000, 5000, .kernels = 1000, .in_a_row = 10);
    assert_judged(NONE, at_exit, 1000, 10000, 5000, .kernels = 1000, .in_a_row = 4);
}

Test(judge, a_running_process_waits_until_the_fault_has_lasted)
{
    assert_judged(NOTE, running, 1000, 2400, 1000, .kernels = 1000);
    assert_judged(NOTE, running, 19, 10000, 5000);
    assert_judged(WARNING, running, 20, 2600, 1000);
}

Test(judge, a_pause_between_two_loops_does_not_dilute_them)
{
    struct line_account line = {0};
    add_turns(&line, (struct turns_of){600, 6000, 3000});
    line.tally.peaks.streaks[0].returns = line.tally.peaks.streaks[1].returns = 500;
    add_turns(&line, (struct turns_of){1, 30000, 100, .in_a_row = 601, .scale = SCALES - 1});
    struct verdict verdict = judge_line(&at_exit, &line, (struct stake){1});
    cr_assert_eq(verdict.severity, SEVERITY_WARNING);
    cr_assert_eq(verdict.gain.ns, 3100 * MS);
    cr_assert_float_eq(verdict.gain.share, 0.5, 1e-9);
}

Test(judge, bursts_that_come_in_every_step_are_weighed_against_the_steps)
{
    struct line_account line = {0};
    add_turns(&line, (struct turns_of){60000, 6000, 3000, .in_a_row = 600});
    add_turns(&line, (struct turns_of){100, 24000, 0, .in_a_row = 60100, .scale = 1});
    cr_assert_float_eq(judge_line(&at_exit, &line, (struct stake){1}).gain.share, 0.1, 1e-9);
}

Test(judge, a_fault_that_comes_once_a_minute_is_found)
{
    assert_judged(WARNING, at_exit, 10, 600000, 60000, .scale = SCALES - 1);
}

Test(judge, a_finding_takes_its_stake_and_a_modelled_one_needs_no_polls)
{
    struct turns_of turns = {100, 10000, 400, .polls = 1, .blocked_ms = 4000};
    struct verdict half = verdict_on(&at_exit, (struct stake){0.5}, turns);
    cr_assert_eq(half.gain.ns, 200 * MS);
    struct verdict modelled = verdict_on(&at_exit, (struct stake){0.5, 0.25}, turns);
    cr_assert_eq(modelled.gain.ns, 1200 * MS);
    cr_assert(modelled.gain.is_bound && modelled.severity == SEVERITY_WARNING);
}

Test(judge, the_time_in_which_a_fault_happens_is_no_longer_than_the_steady_time)
{
    struct judge judge = at_exit;
    judge.totals = (struct totals){10 * SECOND, .idle[IDLE_START_UP] = 2 * SECOND};
    struct turns_of turns = {100, 10000, 2000};
    cr_assert_float_eq(verdict_on(&judge, (struct stake){1}, turns).gain.share, 0.25, 1e-9);
}

Test(judge, a_model_is_weighed_against_the_working_time_or_a_phase_that_has_lasted)
{
    struct judge judge = at_exit;
    judge.totals =
        (struct totals){100 * SECOND, .idle[IDLE_START_UP] = 40 * SECOND,
                        .idle[IDLE_ASLEEP] = 30 * SECOND, .set_up_copies_ns = 10 * SECOND};
    cr_assert_float_eq(judge_model(&judge, SECOND, 0).gain.share, 0.05, 1e-9);
    cr_assert_float_eq(judge_model(&judge, SECOND, 2 * SECOND).gain.share, 0.05, 1e-9);
    cr_assert_float_eq(judge_model(&judge, SECOND, 4 * SECOND).gain.share, 0.25, 1e-9);
    cr_assert_float_eq(judge_model(&judge, SECOND, 50 * SECOND).gain.share, 0.05, 1e-9);
    cr_assert(judge_model(&judge, SECOND, 0).gain.is_bound);
    cr_assert_eq(judge_model(&judge, 1010 * MS, 0).severity, SEVERITY_WARNING);
    cr_assert_eq(judge_model(&judge, 990 * MS, 0).severity, SEVERITY_NOTE);
    cr_assert_eq(judge_model(&judge, 190 * MS, 0).severity, SEVERITY_NONE);
}

#define assert_gain(ms, saved_ms, kernels_ms, ...)                                              \
    cr_assert_float_eq((double)gain_from_kernels(&(struct totals){__VA_ARGS__}, (saved_ms)*1e6, \
                                                 (kernels_ms)*1e6, 0),                          \
                       (ms)*1e6, 1000)

Test(judge, faster_kernels_gain_as_far_as_the_program_waits_for_them)
{
    assert_gain(100, 100, 500, 1000 * MS, 1000 * MS);
    assert_gain(50, 100, 900, 1000 * MS, 900 * MS);
    assert_gain(0, 100, 500, 1000 * MS, 500 * MS);
    assert_gain(40, 100, 500, 1000 * MS, 500 * MS, .blocked_ns = 200 * MS);
    assert_gain(100, 100, 500, 1000 * MS, 500 * MS, .idle[IDLE_ASLEEP] = 500 * MS);
    assert_gain(0, 100, 100, 1000 * MS, 900 * MS, .set_up_copies_ns = 800 * MS);
    /* Four streams overlap. */
    assert_gain(250, 1000, 4000, 1000 * MS, 1000 * MS);
    /* It was too short to poll. */
    assert_gain(2, 2, 4, 5 * MS, .idle[IDLE_UNSEEN] = 5 * MS);
}
