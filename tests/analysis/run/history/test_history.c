/* What a report says of when things happened, on a controlled clock. */
#include "analysis/run/history/windows.h"
#include "analysis/run/watch/watch.h"
#include "tests/support/live.h"

static double cause_ms(enum idle_cause cause, size_t first_bin, size_t end_bin)
{
    json_t *bins = at(live_report(), "time.gpus.0.bins");
    double ns = 0;
    for (size_t i = first_bin; i < end_bin; i++)
        ns +=
            json_number_value(json_array_get(at(json_array_get(bins, i), "idle_by_cause"), cause));
    return ns / 1e6;
}

static size_t bin_at(double ms)
{
    return (size_t)(ms / (live_ms("time.gpus.0.bins.0.busy_ns") +
                          live_ms("time.gpus.0.bins.0.idle_ns")));
}

static void assert_causes_add_up(void)
{
    size_t i;
    json_t *bin;
    json_array_foreach (at(live_report(), "time.gpus.0.bins"), i, bin) {
        long sum = 0;
        for (size_t cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
            sum += json_integer_value(json_array_get(at(bin, "idle_by_cause"), cause));
        assert_number(bin, "idle_ns", sum);
    }
    for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        cr_assert_float_eq(cause_ms(cause, 0, BINS),
                           live_part_ms("time.idle", idle_cause_name((int)cause)->name),
                           live_ms("time.wall_ns") / 50, "%s", idle_cause_name((int)cause)->name);
}

static void starve(int steps)
{
    TIMES (steps) {
        LAUNCH_OF(.us = 2000, .line = 1);
        live_work(10);
    }
}

static void wait_in_steps(int steps)
{
    TIMES (steps) {
        LAUNCH_OF(.us = 6000, .line = 1);
        WAIT_OF(EVENT_STREAM_SYNC, .line = 2);
        live_work(4);
    }
}

Test(history, each_cause_of_idle_time_falls_in_its_own_phase)
{
    live_start(NULL);
    starve(200);
    wait_in_steps(200);
    EVERY (500, 2001)
        LAUNCH_OF(.us = 1000, .line = 3);
    live_exit();
    assert_causes_add_up();
    assert_about(cause_ms(IDLE_HOST, 0, bin_at(2000) + 1), 1600);
    assert_about(cause_ms(IDLE_WAITS, bin_at(2000), bin_at(4000) + 1), 800);
    assert_about(cause_ms(IDLE_ASLEEP, bin_at(4000), BINS), 2000);
    cr_assert_eq(cause_ms(IDLE_WAITS, 0, bin_at(2000) - 1), 0);
    cr_assert_eq(cause_ms(IDLE_ASLEEP, 0, bin_at(4000) - 1), 0);
}

Test(history, a_long_pause_has_its_cause_from_start_to_end)
{
    live_start(NULL);
    wait_in_steps(100);
    live_pass(10000);
    starve(100);
    live_exit();
    assert_causes_add_up();
    cr_assert_eq(cause_ms(IDLE_HOST, 0, bin_at(11000) - 1), 0);
    assert_about(cause_ms(IDLE_ASLEEP, bin_at(1000), bin_at(11000) + 1), 10000);
}

Test(history, a_finding_has_the_times_of_its_first_and_last_occurrence)
{
    live_start(NULL);
    starve(300);
    wait_in_steps(300);
    EVERY (10, 1000)
        LAUNCH_OF("narrow", .block = 8, .us = 9000);
    live_refuse((struct live_launch){.block = 2048});
    live_pass(2000);
    live_exit();
    static const struct {
        const char *rule;
        double first_ms, last_ms;
    } cases[] = {{"gpu-starved", 0, 3000},
                 {"stream-sync", 3000, 6000},
                 {"sub-warp-block", 6000, 7000},
                 {"invalid-launch", 7000, 7000}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *finding = live_finding(cases[i].rule);
        double epoch_ms = live_ms("time.epoch_ns");
        cr_assert_float_eq((double)number_at(finding, "first_epoch_ns") / 1e6 - epoch_ms,
                           cases[i].first_ms, 100, "%s", json_dumps(finding, 0));
        cr_assert_float_eq((double)number_at(finding, "last_epoch_ns") / 1e6 - epoch_ms,
                           cases[i].last_ms, 100, "%s", json_dumps(finding, 0));
    }
}

static void train(int steps)
{
    TIMES (steps) {
        live_range = "forward";
        LAUNCH_OF(.us = 30000);
        live_work(30);
        live_range = "load";
        live_work(20);
    }
}

Test(history, a_short_run_keeps_each_visit_to_a_range)
{
    live_start(NULL);
    train(10);
    live_exit();
    cr_assert_eq(json_array_size(at(live_report(), "time.ranges.1.visits")), 10);
    assert_about(live_ms("time.ranges.1.visits.2.start_ns"), 130);
    assert_about(live_ms("time.ranges.1.visits.2.wall_ns"), 20);
    assert_about(live_ms("time.ranges.0.visits.2.busy_ns"), 30);
}

Test(history, a_long_run_joins_the_older_visits_and_loses_no_time)
{
    live_start(LIST("WARPLINT_LOG=/dev/null"));
    train(1000);
    live_range = "eval";
    EVERY (10, 3000)
        LAUNCH_OF(.us = 5000);
    train(1000);
    live_exit();
    size_t rows = 0;
    size_t i;
    json_t *range;
    json_array_foreach (at(live_report(), "time.ranges"), i, range) {
        long wall_ns = 0;
        long end_ns = 0;
        size_t j;
        json_t *visit;
        json_array_foreach (at(range, "visits"), j, visit) {
            cr_assert_geq(number_at(visit, "start_ns"), end_ns);
            end_ns = number_at(visit, "end_ns");
            wall_ns += number_at(visit, "wall_ns");
        }
        assert_number(range, "wall_ns", wall_ns);
        rows += j;
    }
    cr_assert(rows > EXACT_VISITS + JOINED_VISITS / 2 - 1 && rows <= MAX_VISITS, "%zu", rows);
    json_t *forward = at(live_report(), "time.ranges.0.visits");
    cr_assert_gt(number_at(forward, "0.count"), 10);
    assert_number(json_array_get(forward, json_array_size(forward) - 60), "count", 1);
    assert_number(live_report(), "time.ranges.2.visits.0.count", 1);
    cr_assert_float_eq(live_ms("time.ranges.2.visits.0.start_ns"), 50000, 20);
    cr_assert_float_eq(live_ms("time.ranges.2.visits.0.end_ns"), 53000, 20);
}

Test(history, visits_stay_bounded_with_as_many_ranges_as_there_can_be)
{
    static struct visits visits;
    for (uint64_t i = 0; i < 100000; i++)
        visits_add(&visits, i % MAX_REGIONS, i * SECOND, (i + 1) * SECOND, 1);
    uint64_t count = 0;
    for (size_t i = 0; i < visits.count; i++)
        count += visits.rows[i].count;
    cr_assert_eq(count, 100000);
}

/* On one connection, `before` short kernels run, and then a second stream waits for `ms`. */
static void watch_hold(int before, double ms)
{
    TIMES (before)
        LAUNCH_OF("brief", .grid = 1, .runs_until_ms = 0.001);
    LAUNCH_OF("first", .grid = 1, .runs_until_ms = ms);
    LAUNCH_OF("second", .grid = 1, .runs_until_ms = 2 * ms);
    LAUNCH_OF("held", .grid = 1, .stream = 16, .runs_until_ms = 3 * ms);
    live_pass(3 * ms);
    live_end_window();
    live_pass(100);
}

static void start_streams(void)
{
    live_start(LIST("CUDA_DEVICE_MAX_CONNECTIONS=1"));
    live_create_stream(8, false, 0);
    live_create_stream(16, false, 0);
}

Test(history, the_windows_with_the_longest_delays_are_kept)
{
    start_streams();
    for (const double *ms = (const double[]){50, 10, 20, 40, 60, 5, 30, 0}; *ms > 0; ms++)
        watch_hold(0, *ms);
    live_exit();
    json_t *windows = at(live_report(), "time.windows");
    cr_assert_eq(json_array_size(windows), KEPT_WINDOWS);
    double held_ms = 0;
    for (size_t i = 0; i < KEPT_WINDOWS; i++)
        held_ms += (double)number_at(json_array_get(windows, i), "work.2.held_ns") / 1e6;
    cr_assert_float_eq(held_ms, 50 + 40 + 60 + 30, 2);
    cr_assert_str_eq(string_at(windows, "0.work.2.name"), "held");
    assert_number(windows, "0.work.2.behind_stream", number_at(windows, "0.work.0.stream"));
    assert_about(live_ms("time.windows.0.work.2.start_ns"), 50);
    assert_about(live_ms("time.windows.0.work.2.end_ns"), 150);
}

Test(history, of_a_long_window_the_part_with_the_delay_is_kept)
{
    start_streams();
    watch_hold(500, 20);
    live_exit();
    assert_number(live_report(), "time.windows.0.left_out", 503 - KEPT_WORK);
    cr_assert(element_with(live_report(), "time.windows.0.work", "name", "held"));
}
