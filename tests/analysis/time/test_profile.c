/* The profile and its account, on slices that are given by hand, so that each figure is exact. */
#include <criterion/criterion.h>

#include "analysis/time/account.h"

#define START (100 * SECOND)
#define MS MILLISECOND

enum {
    LINE = FIRST_LINE,
    WAIT,
    SUBJECTS = FIRST_LINE + 20000,
};

static struct profile profile;

#define HOST_AT(line)   \
    {                   \
        line, IDLE_HOST \
    }
#define AFTER(line)      \
    {                    \
        line, IDLE_WAITS \
    }

static void add(struct slice slice)
{
    struct gpu_extent *gpu = &profile.gpus[slice.gpu];
    if (!gpu->first_at)
        profile_start_gpu(&profile, slice.gpu, START);
    profile_add(&profile, slice);
    gpu->last_at = slice.is_trailing ? gpu->last_at : gpu->sliced_until;
}

#define BUSY(ms, ...) add((struct slice){.ns = (ms)*MS, .kind = SLICE_BUSY, __VA_ARGS__})
#define IDLE(ms, ...) add((struct slice){.ns = (ms)*MS, __VA_ARGS__})

static struct account from(uint64_t at)
{
    return account_of(&profile, at, 0, SUBJECTS);
}

static struct totals totals(void)
{
    struct account account = from(0);
    return totals_of_run(&account);
}

static struct loop loop_at(unsigned line, uint64_t at)
{
    struct account account = from(at);
    return whole_loop_of(account_line(&account, line));
}

#define assert_ms(ns, ms) \
    cr_assert_float_eq((double)(ns), (ms)*1e6, 100, "%g ms", (double)(ns) / 1e6)

Test(profile, each_bin_keeps_its_own_time_as_the_bins_widen)
{
    BUSY(100);
    IDLE(10140, .polls = 7, .host = HOST_AT(LINE));
    BUSY(256);
    struct account account = from(0);
    const struct bin *bins = account.gpus[0]->bins;
    assert_ms(bins[0].busy_ns, 100);
    assert_ms(bins[0].idle_ns[IDLE_HOST], 156);
    for (int i = 1; i < 40; i++)
        assert_ms(bins[i].idle_ns[IDLE_HOST], 256);
    assert_ms(bins[40].busy_ns, 256);
    assert_ms(bin_idle_ns(&bins[40]) + bins[41].busy_ns, 0);
    assert_ms(loop_at(LINE, 0).loss.ns, 10140);
    cr_assert_eq(loop_at(LINE, 0).loss.polls, 7);
}

Test(profile, polls_add_up_and_losses_keep_their_scale)
{
    for (int i = 0; i < 300; i++)
        IDLE(1, .polls = 2, .host = {LINE, IDLE_HOST, (uint8_t)(i % 3)});
    struct account account = from(0);
    for (unsigned scale = 0; scale < 3; scale++) {
        struct loop loop = loop_of(account_line(&account, LINE), scale);
        assert_ms(loop.loss.ns, 100.0 * (scale + 1));
        cr_assert_eq(loop.loss.polls, UINT64_C(200) * (scale + 1));
    }
}

Test(profile, time_after_the_last_work_counts_only_once_there_is_more)
{
    BUSY(100);
    BUSY(100, .gpu = 1);
    IDLE(20, .polls = 1, .host = HOST_AT(LINE), .is_trailing = true);
    IDLE(30, .polls = 2, .host = HOST_AT(LINE), .is_trailing = true);
    profile_settle(&profile, 1);
    assert_ms(from(0).gpus[0]->sum.idle_ns[IDLE_HOST], 0);
    profile_settle(&profile, 0);
    assert_ms(from(0).gpus[0]->sum.idle_ns[IDLE_HOST], 50);
    cr_assert_eq(loop_at(LINE, 0).loss.polls, 3);
}

Test(profile, a_slice_that_awaits_its_line_counts_meanwhile)
{
    for (uint8_t gpu = 0; gpu < 2; gpu++) {
        BUSY(100, .gpu = gpu);
        IDLE(100, .gpu = gpu, .host.cause = IDLE_HOST, .awaits_line = true);
    }
    assert_ms(totals().idle[IDLE_HOST], 100);
    assert_ms(loop_at(LINE, 0).loss.ns, 0);
    profile_name(&profile, 1, (struct reason)HOST_AT(LINE));
    assert_ms(totals().idle[IDLE_HOST], 100);
    assert_ms(loop_at(LINE, 0).loss.ns, 50);
    cr_assert_eq(profile.waiting_count, 1);
}

Test(profile, no_time_is_lost_when_too_many_slices_wait)
{
    for (int i = 0; i < 3 * WAITING_SLICES; i++) {
        IDLE(1, .host.cause = IDLE_HOST, .awaits_line = true);
        BUSY(1);
    }
    assert_ms(totals().idle[IDLE_HOST], 3 * WAITING_SLICES);
}

static void return_to(unsigned line, unsigned scale, uint64_t count)
{
    struct tally *tally = profile_tally(&profile, line);
    tally->turns[scale].returns += count;
    tally->peaks.streaks[SCALES - 1].returns =
        longer(tally->peaks.streaks[SCALES - 1].returns, count);
    tally->peaks.lost_ns[scale] = longer(tally->peaks.lost_ns[scale], count);
}

Test(profile, a_wait_takes_its_slice_only_if_it_is_in_a_loop_or_no_line_would)
{
    IDLE(100, .host = HOST_AT(LINE), .wait = AFTER(WAIT));
    IDLE(7, .host.cause = IDLE_START_UP, .wait = AFTER(WAIT));
    return_to(WAIT, 0, RETURNS_OF_A_LOOP - 1);
    assert_ms(totals().idle[IDLE_HOST], 100);
    assert_ms(loop_at(LINE, 0).loss.ns, 100);
    assert_ms(loop_at(WAIT, 0).loss.ns, 7);
    return_to(WAIT, SCALES - 1, 1);
    assert_ms(totals().idle[IDLE_WAITS], 107);
    assert_ms(loop_at(LINE, 0).loss.ns, 0);
    assert_ms(loop_at(WAIT, 0).loss.ns, 107);
}

Test(profile, counts_add_up_and_peaks_do_not)
{
    for (uint64_t i = 0; i < 100; i++) {
        BUSY(10);
        return_to(LINE, i % 2, i == 41 ? 9 : 3);
        return_to(LINE + OPEN_TALLIES, 0, 1);
    }
    return_to(LINE, 1, 4);
    cr_assert_eq(loop_at(LINE, 0).turns.returns, 310);
    cr_assert_eq(loop_at(LINE, 0).longest.returns, 9);
    cr_assert_eq(loop_at(LINE, 0).largest_loss_ns, 9);
    cr_assert_eq(loop_at(LINE + OPEN_TALLIES, 0).turns.returns, 100);
}

Test(profile, a_cut_keeps_what_follows_apart_however_long_the_run_goes_on)
{
    uint64_t at = 0;
    for (int span = 0; span < 3; span++) {
        BUSY(30, .gpu = 0);
        IDLE(1003, .host = HOST_AT(LINE));
        IDLE(5, .host.cause = IDLE_HOST, .awaits_line = true);
        return_to(LINE, 0, 50);
        at = profile_cut(&profile, profile.gpus[0].sliced_until);
    }
    profile_tally(&profile, LINE)->peaks.streaks[SCALES - 1].returns = 152;
    return_to(LINE, 0, 2);
    IDLE(40, .host = HOST_AT(LINE));
    BUSY(900000);
    struct account span = from(at);
    assert_ms(totals_of_run(&span).wall_ns, 900040);
    cr_assert_eq(span.gpus[0]->first_at, at);
    assert_ms(loop_at(LINE, at).loss.ns, 40);
    cr_assert_eq(loop_at(LINE, at).turns.returns, 2);
    cr_assert_eq(loop_at(LINE, at).longest.returns, 2);
    cr_assert_eq(loop_at(LINE, 0).turns.returns, 152);
    assert_ms(totals().wall_ns, 900040 + 3 * 1038);
}

Test(profile, a_gpu_that_had_no_work_in_a_span_is_not_in_its_account)
{
    BUSY(50, .gpu = 1);
    BUSY(100);
    uint64_t at = profile_cut(&profile, profile.gpus[0].sliced_until);
    BUSY(100);
    cr_assert_null(from(at).gpus[1]);
}

Test(profile, a_saving_is_a_gain_and_takes_no_time)
{
    BUSY(100);
    add((struct slice){.ns = 30 * MS, .kind = SLICE_SAVING, .host = HOST_AT(LINE)});
    BUSY(100);
    assert_ms(totals().wall_ns, 200);
    assert_ms(profile.gpus[0].sliced_until - START, 200);
    assert_ms(loop_at(LINE, 0).loss.ns, 30);
}

Test(profile, stays_bounded_with_many_lines_in_every_bin)
{
    for (int i = 0; i < 100000; i++)
        IDLE(1, .host = HOST_AT((uint16_t)(LINE + i % 1000)));
    cr_assert_leq(profile.time.cell_count, USUAL_CELLS + 1);
    assert_ms(loop_at(LINE + 999, 0).loss.ns, 100);
}

Test(profile, time_that_no_poll_has_reached_is_unseen)
{
    BUSY(100);
    profile.gpus[0].slot_ns = 10 * MS;
    profile.gpus[0].last_at += 15 * MS;
    assert_ms(totals().wall_ns, 100);
    profile.gpus[0].last_at += 505 * MS;
    assert_ms(totals().idle[IDLE_UNSEEN], 500);
    assert_ms(from(0).gpus[0]->bins[BINS - 1].idle_ns[IDLE_UNSEEN], 500);
}

Test(profile, gpus_that_work_together_lose_once_and_only_what_the_busiest_can_spare)
{
    BUSY(400);
    IDLE(600, .host = HOST_AT(LINE));
    BUSY(700, .gpu = 1);
    IDLE(300, .gpu = 1, .host = HOST_AT(LINE));
    BUSY(20, .gpu = 2);
    IDLE(980, .gpu = 2, .host = HOST_AT(LINE));
    profile_tally(&profile, FIRST_GPU + 1)->blocked_ns = 200 * MS;
    assert_ms(totals().wall_ns, 1000);
    assert_ms(totals().busy_ns, 550);
    assert_ms(totals().idle[IDLE_HOST], 450);
    assert_ms(totals().blocked_ns, 100);
    assert_ms(loop_at(LINE, 0).loss.ns, 300);
}

Test(profile, gpus_that_work_one_after_the_other_each_count_in_full)
{
    BUSY(400);
    IDLE(600, .host = HOST_AT(LINE));
    profile_start_gpu(&profile, 1, START + 1500 * MS);
    BUSY(900, .gpu = 1);
    IDLE(100, .gpu = 1, .host = HOST_AT(LINE));
    assert_ms(totals().busy_ns, 1300);
    assert_ms(totals().idle[IDLE_START_UP], 500);
    assert_ms(totals().wall_ns, 2500);
    assert_ms(loop_at(LINE, 0).loss.ns, 700);
    struct account account = from(0);
    cr_assert_eq(account_first_at(&account), START);
}

static struct totals split(uint64_t kernel_ms, uint64_t graph_ms)
{
    struct account account = from(0);
    account.gpus[0]->kernel_ns = kernel_ms * MS;
    account.gpus[0]->graph_ns = graph_ms * MS;
    return totals_of_run(&account);
}

Test(profile, busy_time_goes_to_what_was_timed_and_then_to_copies)
{
    BUSY(900);
    add((struct slice){.ns = 100 * MS, .kind = SLICE_COPYING});
    profile_tally(&profile, FIRST_GPU)->large_copies.ns = 180 * MS;
    struct totals overlapping = split(1200, 600);
    assert_ms(overlapping.busy[BUSY_KERNELS], 600);
    assert_ms(overlapping.busy[BUSY_GRAPHS], 300);
    assert_ms(overlapping.busy[BUSY_COPIES], 100);
    assert_ms(overlapping.set_up_copies_ns, 100);
    profile_tally(&profile, FIRST_GPU)->longest_copies_ns = 250 * MS;
    struct totals short_of_it = split(400, 200);
    assert_ms(short_of_it.busy[BUSY_KERNELS], 400);
    assert_ms(short_of_it.busy[BUSY_COPIES], 250);
    assert_ms(short_of_it.busy[BUSY_OTHER], 150);
    assert_ms(short_of_it.set_up_copies_ns, 180);
}

Test(profile, a_gpu_that_overlaps_another_only_briefly_does_not_limit_its_gain)
{
    BUSY(400);
    IDLE(600, .host = HOST_AT(LINE));
    profile_start_gpu(&profile, 1, START + 600 * MS);
    BUSY(1000, .gpu = 1);
    assert_ms(totals().wall_ns, 1600);
    assert_ms(loop_at(LINE, 0).loss.ns, 480);
}

Test(profile, every_count_is_summed_and_every_peak_is_not)
{
    enum {
        COUNTS = sizeof(struct tally) / sizeof(uint64_t)
    };
    for (int round = 0; round < 4; round++) {
        uint64_t *counts = (uint64_t *)profile_tally(&profile, LINE);
        for (uint64_t i = 0; i < COUNTS; i++)
            counts[i] = i + 1;
        BUSY(round == 2 ? 100000 : 0);
        if (round < 3)
            profile_tally(&profile, LINE + OPEN_TALLIES);
    }
    struct account account = from(0);
    const uint64_t *sums = (const uint64_t *)&account_line(&account, LINE)->tally;
    for (uint64_t i = 0; i < COUNTS; i++)
        cr_assert_eq(sums[i], (i + 1) * (i * sizeof(*sums) < offsetof(struct tally, peaks) ? 4 : 1),
                     "%d", (int)i);
}

Test(profile, a_slice_that_crosses_a_cut_is_split_there)
{
    BUSY(10000);
    uint64_t at = profile_cut(&profile, profile.gpus[0].sliced_until + 3 * MS);
    IDLE(50, .host = HOST_AT(LINE));
    assert_ms(loop_at(LINE, at).loss.ns, 47);
    assert_ms(loop_at(LINE, 0).loss.ns, 50);
}

Test(profile, a_cut_comes_after_all_that_it_holds)
{
    BUSY(10000);
    uint64_t at = profile_cut(&profile, START + 5 * SECOND);
    add((struct slice){.ns = 30 * MS, .kind = SLICE_SAVING, .host = HOST_AT(LINE)});
    BUSY(100);
    struct account span = from(at);
    assert_ms(totals_of_run(&span).busy_ns, 100);
    assert_ms(loop_at(LINE, at).loss.ns, 30);
}

Test(profile, slices_that_wait_keep_their_own_reasons_and_bins)
{
    BUSY(6000);
    IDLE(300, .polls = 5, .wait = AFTER(WAIT), .awaits_line = true);
    IDLE(200, .host.cause = IDLE_HOST, .awaits_line = true);
    IDLE(100, .host.cause = IDLE_HOST, .is_trailing = true);
    struct account account = from(0);
    assert_ms(account.gpus[0]->bins[47].idle_ns[IDLE_WAITS], 128);
    assert_ms(totals().idle[IDLE_WAITS], 300);
    assert_ms(totals().idle[IDLE_HOST], 200);
    cr_assert_eq(loop_at(WAIT, 0).loss.polls, 5);
}

Test(profile, a_run_of_under_ten_milliseconds_is_unseen)
{
    BUSY(9);
    assert_ms(totals().idle[IDLE_UNSEEN], 9);
    BUSY(2);
    assert_ms(totals().busy_ns, 11);
}

Test(profile, a_gpu_with_a_tenth_of_the_work_is_part_of_the_job)
{
    BUSY(1000);
    BUSY(100, .gpu = 1);
    IDLE(900, .gpu = 1, .host.cause = IDLE_ASLEEP);
    profile_tally(&profile, FIRST_GPU)->longest_copies_ns = 80 * MS;
    profile_tally(&profile, FIRST_GPU)->large_copies.ns = 80 * MS;
    assert_ms(totals().busy_ns, 550);
    assert_ms(totals().set_up_copies_ns, 40);
}

Test(profile, a_span_keeps_the_counts_that_were_stored_in_the_bin_in_which_it_began)
{
    BUSY(10000);
    return_to(LINE, 0, 50);
    uint64_t at = profile_cut(&profile, profile.gpus[0].sliced_until);
    return_to(LINE, 0, 7);
    return_to(LINE + OPEN_TALLIES, 0, 1);
    BUSY(20);
    cr_assert_eq(loop_at(LINE, at).turns.returns, 7);
    cr_assert_eq(loop_at(LINE, 0).turns.returns, 57);
}

Test(profile, naming_a_line_leaves_other_waiting_slices_as_they_were)
{
    BUSY(100);
    IDLE(30, .host.cause = IDLE_HOST, .awaits_line = true, .is_trailing = true);
    IDLE(20, .host.cause = IDLE_ASLEEP, .is_trailing = true);
    profile_name(&profile, 0, (struct reason)HOST_AT(LINE));
    assert_ms(totals().wall_ns, 100);
    profile_settle(&profile, 0);
    assert_ms(totals().idle[IDLE_ASLEEP], 20);
    assert_ms(loop_at(LINE, 0).loss.ns, 30);
}

Test(profile, settling_leaves_a_slice_that_awaits_its_line)
{
    BUSY(100);
    IDLE(30, .host.cause = IDLE_HOST, .awaits_line = true, .is_trailing = true);
    IDLE(20, .host.cause = IDLE_HOST, .is_trailing = true);
    profile_settle(&profile, 0);
    profile_name(&profile, 0, (struct reason)HOST_AT(LINE));
    assert_ms(loop_at(LINE, 0).loss.ns, 30);
}

Test(profile, the_bins_start_at_the_first_work_of_any_gpu)
{
    profile_start_gpu(&profile, 1, START + 40 * MS);
    profile_start_gpu(&profile, 0, START);
    BUSY(20, .gpu = 1);
    BUSY(60);
    profile_start_gpu(&profile, 2, START + 50 * MS);
    struct account account = from(0);
    assert_ms(account.gpus[0]->bins[0].busy_ns, 1);
    assert_ms(account.gpus[1]->bins[39].busy_ns, 0);
    assert_ms(account.gpus[1]->bins[40].busy_ns, 1);
}

Test(profile, a_slice_that_waits_from_before_a_cut_is_no_part_of_the_span)
{
    BUSY(100);
    IDLE(30, .host.cause = IDLE_HOST, .awaits_line = true);
    uint64_t at = profile_cut(&profile, profile.gpus[0].sliced_until);
    IDLE(20, .host.cause = IDLE_CALLS, .awaits_line = true);
    struct account span = from(at);
    assert_ms(totals_of_run(&span).wall_ns, 20);
}
