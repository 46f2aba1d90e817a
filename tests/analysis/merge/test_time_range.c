/* A part of a run by the clock, from the shim's periods to the command line. */
#include "shim/os/clock.h"
#include "tests/analysis/merge/made_reports.h"
#include "tests/support/live.h"

#define AT(number) .line = (number), .python_file = "train.py"

/* Runs the commands, in which $R is the folder of reports and `at S` the clock S seconds into the
 * run. */
static struct outcome with_reports(const char *commands)
{
    struct text text = {0};
    text_addf(&text,
              "export TZ=Europe/Berlin COLUMNS=200; R=%s/reports\n"
              "at() { date -d @$((%ld + $1)) \"${2:-+%%F %%T}\"; }\n%s",
              live_folder(), number_at(live_report(), "time.epoch_ns") / (long)SECOND, commands);
    struct outcome o = script(text.data);
    text_free(&text);
    return o;
}

static json_t *json_of(const char *commands)
{
    struct outcome o = with_reports(commands);
    assert_status(o, 0);
    return json_loads(o.out, 0, NULL);
}

/* Each step is one second, or a little more or less, of which the GPU works for 0.8. */
static void train_for(int seconds)
{
    TIMES (seconds) {
        LAUNCH_OF(.us = 400000, AT(41));
        LAUNCH_OF("other", .us = 400000, AT(42));
        live_pass_at(950 + (double)(hash_mix(hash_mix((uint64_t)turn)) % 100), "train.py:main:%d",
                     30 + turn % 9);
    }
}

Test(time_range, a_minutes_stall_in_a_week_is_found_by_its_clock_time)
{
    only_in_full_suite();
    enum {
        DAY = 24 * 3600
    };
    live_start(NULL);
    live_coarsen(200);
    uint64_t began = clock_ns();
    train_for(3 * DAY);
    int stall_s = (int)((clock_ns() - began) / SECOND);
    live_pass_at(60000, "train.py:main:50 train.py:save:7 #%d", FILING);
    train_for(4 * DAY);
    live_exit();
    struct text text = {0};
    text_addf(&text,
              "test $(cat $R/*.json | wc -c) -lt 200000\n"
              "warplint report $R --since \"$(at %d)\" --until \"$(at %d)\" --format json",
              stall_s - 60, stall_s + 120);
    json_t *report = json_of(text.data);
    cr_assert_float_eq((double)number_at(report, "time.wall_ns") / 1e9, 180, 2);
    cr_assert_float_eq((double)number_at(report, "time.busy_ns") / 1e9, 96, 5);
    assert_string(report, "stacks.0.function", "save");
    assert_string(report, "stacks.0.cause", "file-io");
    cr_assert_float_eq((double)number_at(report, "stacks.0.idle_ns") / 1e9, 60, 3);
    cr_assert_float_eq((double)number_at(report, "stalls.0.ns") / 1e9, 60, 2);
    text_free(&text);
}

/* Twenty seconds of steps of 100 ms, and then twenty in which a log makes them 200 ms. */
static void slow_down(void)
{
    live_start(NULL);
    TIMES (300) {
        LAUNCH_OF(.us = 50000, AT(41));
        LAUNCH_OF("other", .us = 50000, AT(42));
        live_pass(100);
        if (turn >= 200)
            live_pass_at(100, "train.py:main:34 /lib/python3.12/json/__init__.py:dump:179");
    }
    live_exit();
}

Test(time_range, has_its_own_step_its_causes_and_the_findings_of_its_time)
{
    slow_down();
    struct outcome o = with_reports("warplint report $R --until \"$(at 18)\"");
    assert_has(o.out, "the GPU was busy for 100% of 1");
    assert_has(o.out, "a step takes 100 ms");
    assert_lacks(o.out, "gpu-starved");
    json_t *late = json_of("warplint report $R --since \"$(at 24 +%FT%T%z)\" --format json");
    assert_about((double)number_at(late, "time.step_ns") / 1e6, 200);
    assert_about(
        (double)number_at(element_with(late, "time.host_causes", "name", "file-io"), "ns") * 2.0,
        (double)number_at(late, "time.wall_ns"));
    assert_string(late, "findings.0.rule", "gpu-starved");
    o = with_reports("warplint report $R --since \"$(at 24)\"");
    assert_has(o.out, " s (file-io) in main (train.py:34)\n");
}

Test(time_range, periods_follow_the_memory_that_is_held)
{
    live_start(NULL);
    MAKE(MEMORY, .handle = 1, .kib = 1024);
    train_for(3);
    MAKE(MEMORY, .handle = 2, .kib = 4096);
    train_for(3);
    DESTROY(MEMORY, .handle = 2);
    train_for(3);
    live_exit();
    assert_number(live_report(), "time.periods.1.device_bytes", 1 << 20);
    assert_number(live_report(), "time.periods.4.device_bytes", 5 << 20);
    assert_number(live_report(), "time.periods.7.device_bytes", 1 << 20);
}

Test(time_range, all_of_a_run_adds_up_to_the_run)
{
    slow_down();
    json_t *all = json_of("warplint report $R --since 1970-01-01 --format json");
    cr_assert_float_eq((double)number_at(all, "time.wall_ns") / 1e6, live_ms("time.wall_ns"), 200);
    cr_assert_float_eq((double)number_at(all, "time.busy_ns") / 1e6, live_ms("time.busy_ns"), 1);
    assert_number(all, "launches", 600);
}

Test(time_range, diff_compares_two_of_one_run)
{
    slow_down();
    struct outcome o = with_reports(
        "warplint diff $R --old \"..$(at 18)\" --new \"$(at 24)..\" --max-slowdown 20");
    assert_status(o, 1);
    assert_has(o.out, "step time");
    assert_has(o.out, "gpu-starved");
    assert_status(
        with_reports(
            "warplint diff $R --old \"..$(at 8)\" --new \"$(at 9)..$(at 18)\" --max-slowdown 20"),
        0);
}

Test(time_range, every_format_takes_one_and_a_saved_merge_gives_the_same)
{
    slow_down();
    assert_status(
        with_reports(
            "for f in html sarif trace prometheus folded; do warplint report $R --since \"$(at "
            "24)\" --format $f >$f; done\n"
            "warplint report $R --output all.json\n"
            "warplint report all.json --since \"$(at 24)\" --format folded | cmp - folded\n"
            "grep -q '^idle;main (train.py:34) ' folded\n"
            "warplint report $R --since \"$(at 24)\" --output part.json; warplint report part.json "
            ">/dev/null"),
        0);
}

Test(time_range, a_time_of_day_and_an_age_are_before_now)
{
    struct outcome o = script("record r host init 'kernel us=500' 'launch n=30; spin us=10000'\n"
                              "warplint report r --since 10m | grep 'warplint: from'\n"
                              "warplint report r --since $(date -d '-2 min' +%R) --until $(date -d "
                              "'+2 min' +%T) | grep 'warplint: from'\n"
                              "! warplint report r --until 1h");
    assert_status(o, 0);
    assert_has(o.err, "the range has no GPU work; the reports cover 2");
    assert_lacks(o.out, "busy for 0% of 0");
}

Test(time_range, wrong_times_are_named)
{
    static const char *const cases[][2] = {
        {"report a.json --since yesterday", "\"yesterday\" is not a time such as 03:12"},
        {"report a.json --since 2027-02-31", "is not a time"},
        {"report a.json --until 25:00", "is not a time"},
        {"report a.json --since 5m --until 10m", "must end after it begins"},
        {"diff a.json --old 03:00", "is not a range such as"},
        {"report a.json --since 10m", "have no times by the clock"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text text = {0};
        text_addf(&text, MADE "made >a.json; warplint %s", cases[i][0]);
        struct outcome o = script(text.data);
        assert_status(o, 2);
        assert_has(o.err, cases[i][1]);
        text_free(&text);
    }
}
