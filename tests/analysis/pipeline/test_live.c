/* How a running process is judged: when a finding becomes a warning, is logged, and is saved. */
#include "tests/support/live.h"
#include "tests/support/scripts.h"

#define SHAPE "warning: sub-warp-block"
#define TUNING "warning: low-occupancy"
#define SYNC "warning: hidden-sync"
#define HELD "warning: queue-oversubscription"

Test(live, a_bad_shape_is_logged_after_half_a_second_and_only_once)
{
    live_start(NULL);
    EVERY (10, 450)
        LAUNCH_OF(.block = 8);
    assert_logged(SHAPE, 0);
    EVERY (10, 100)
        LAUNCH_OF(.block = 8);
    assert_logged(SHAPE, 1);
    EVERY (10, 1000)
        LAUNCH_OF(.kernel = turn % 2 ? "k" : "other", .block = 16);
    live_exit();
    assert_logged(SHAPE ": k", 1);
}

Test(live, a_process_that_has_gone_quiet_is_still_judged)
{
    live_start(LIST("WARPLINT_DIR="));
    LAUNCH_OF(.block = 8);
    live_pass(600);
    assert_logged(SHAPE, 1);
}

static void try_then_settle(int trials, int afterwards)
{
    live_start(NULL);
    for (int i = 0; i < trials + afterwards; i++)
        LAUNCH_OF(.block = i < trials ? 8 : 256);
    live_pass(1000);
    live_exit();
}

Test(live, a_shape_that_the_kernel_gave_up_was_a_trial)
{
    try_then_settle(20, 20);
    assert_logged(SHAPE, 0);
}

Test(live, a_shape_with_more_launches_than_came_after_it_was_no_trial)
{
    try_then_settle(20, 19);
    assert_logged(SHAPE, 1);
}

Test(live, nine_launches_are_too_few_to_end_a_trial)
{
    try_then_settle(1, 9);
    assert_logged(SHAPE, 1);
}

Test(live, tuning_advice_waits_until_the_launch_has_recurred_for_a_while)
{
    live_start(NULL);
    EVERY (10, 2400)
        LAUNCH_OF(.registers = 168, .us = 100);
    assert_logged(TUNING, 0);
    EVERY (10, 200)
        LAUNCH_OF(.registers = 168, .us = 100);
    assert_logged(TUNING, 1);
}

Test(live, a_burst_is_judged_only_at_exit)
{
    live_start(NULL);
    EVERY (10, 500)
        LAUNCH_OF(.registers = 168, .us = 100);
    live_pass(4000);
    assert_logged(TUNING, 0);
    live_exit();
    assert_logged(TUNING, 1);
}

Test(live, one_launch_that_wastes_seconds_need_not_recur)
{
    live_start(NULL);
    LAUNCH_OF(.grid = 4, .us = 3e6);
    live_pass(100);
    assert_logged("warning: small-grid", 1);
}

Test(live, only_the_gravest_cases_count_towards_lasting)
{
    live_start(NULL);
    EVERY (10, 3000)
        LAUNCH_OF(.grid = 100, .us = 100);
    EVERY (10, 2400)
        LAUNCH_OF(.grid = 4, .us = 100);
    assert_logged("warning: small-grid", 0);
    EVERY (10, 200)
        LAUNCH_OF(.grid = 4, .us = 100);
    assert_logged("warning: small-grid", 1);
}

Test(live, a_kernel_is_logged_when_its_gain_grows_and_is_not_taken_back)
{
    live_start(NULL);
    EVERY (10, 3000) {
        LAUNCH_OF(.kernel = "heavy", .us = 9700);
        LAUNCH_OF(.registers = 168, .us = 300);
    }
    assert_logged(TUNING, 0);
    EVERY (10, 300)
        LAUNCH_OF(.registers = 168, .us = 10000);
    assert_logged(TUNING, 1);
    EVERY (10, 30000) {
        LAUNCH_OF(.kernel = "heavy", .us = 9990);
        LAUNCH_OF(.registers = 168, .us = 10);
    }
    live_exit();
    cr_assert_str_eq(string_at(live_report(), "findings.0.severity"), "warning");
}

Test(live, a_vendors_bad_shape_stays_a_note_however_long_it_lasts)
{
    live_start(NULL);
    EVERY (10, 4000)
        LAUNCH_OF(.kernel = "nvjet_gemm", .block = 8, .us = 100);
    live_exit();
    assert_logged("warning:", 0);
}

Test(live, a_note_waits_while_it_may_become_a_warning)
{
    live_start(LIST("WARPLINT_LEVEL=note"));
    LAUNCH_OF(.kernel = "heavy", .us = 2e6);
    LAUNCH_OF(.kernel = "mine", .registers = 168, .us = 100);
    LAUNCH_OF(.kernel = "nvjet_gemm", .registers = 168, .us = 100);
    LAUNCH_OF(.kernel = "mild", .local_bytes = 40, .us = 100);
    live_pass(100);
    assert_logged("note: low-occupancy: nvjet_gemm", 1);
    assert_logged("note: local-memory: mild", 1);
    assert_logged("low-occupancy: mine", 0);
    live_exit();
    assert_logged("note: low-occupancy: mine", 1);
    assert_logged("note: local-memory: mild", 1);
}

static void read_back(int line, double period_ms)
{
    LAUNCH_OF(.us = period_ms * 500);
    WAIT_OF(EVENT_BLOCKING_COPY, OP_COPY_OUT, .line = line);
    live_work(period_ms / 2);
}

static void read_back_for(int ms, int period_ms)
{
    TIMES (ms / period_ms)
        read_back(0, period_ms);
}

Test(live, a_sync_is_logged_as_a_note_and_again_when_it_has_lasted)
{
    live_start(LIST("WARPLINT_LEVEL=note"));
    read_back_for(2400, 10);
    assert_logged("note: hidden-sync", 1);
    assert_logged(SYNC, 0);
    read_back_for(200, 10);
    assert_logged(SYNC, 1);
    read_back_for(1000, 10);
    live_exit();
    assert_logged("hidden-sync: ", 2);
}

Test(live, a_sync_that_comes_seldom_needs_twenty_turns)
{
    live_start(NULL);
    read_back_for(20 * 200, 200);
    assert_logged(SYNC, 0);
    read_back_for(400, 200);
    assert_logged(SYNC, 1);
}

Test(live, a_logged_sync_stays_a_warning_once_it_is_a_small_part_of_the_run)
{
    live_start(NULL);
    read_back_for(2600, 10);
    EVERY (1, 60000)
        LAUNCH_OF(.us = 1000);
    live_exit();
    assert_logged(SYNC, 1);
    cr_assert_str_eq(string_at(live_report(), "findings.0.severity"), "warning");
}

Test(live, a_flood_of_launches_is_logged_once_it_has_lasted)
{
    live_start(NULL);
    EVERY (0.02, 2400)
        LAUNCH_OF(.us = 2);
    assert_logged("warning: launch-bound", 0);
    EVERY (0.02, 200)
        LAUNCH_OF(.us = 2);
    assert_logged("warning: launch-bound", 1);
}

/* On one connection, the second stream waits for `ms` behind the first. */
static void hold_for(double ms)
{
    LAUNCH_OF(.grid = 1, .runs_until_ms = ms);
    LAUNCH_OF(.grid = 1, .runs_until_ms = 2 * ms);
    LAUNCH_OF(.grid = 1, .stream = 16, .runs_until_ms = 2 * ms);
    LAUNCH_OF(.grid = 1, .stream = 16, .runs_until_ms = 3 * ms);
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

Test(live, a_short_hold_is_logged_at_its_third_window)
{
    start_streams();
    hold_for(2);
    hold_for(2);
    assert_logged(HELD, 0);
    hold_for(2);
    assert_logged(HELD, 1);
    hold_for(2);
    assert_logged(HELD, 1);
}

Test(live, a_long_hold_is_logged_at_once)
{
    start_streams();
    hold_for(60);
    assert_logged(HELD, 1);
}

Test(live, holds_that_are_a_small_part_of_the_watched_time_are_not)
{
    start_streams();
    LAUNCH_OF(.grid = 1, .runs_until_ms = 1000);
    live_pass(1000);
    live_end_window();
    for (int i = 0; i < 4; i++)
        hold_for(2);
    live_exit();
    assert_logged(HELD, 0);
}

Test(live, an_error_is_logged_and_saved_before_the_call_returns_and_only_once)
{
    live_start(NULL);
    live_pass(10);
    live_refuse((struct live_launch){.block = 2048});
    assert_logged("error: invalid-launch", 1);
    assert_number(live_report(), "findings.0.count", 1);
    live_refuse((struct live_launch){.block = 2048});
    live_exit();
    assert_logged("error: invalid-launch", 1);
    assert_number(live_report(), "findings.0.count", 2);
}

Test(live, the_cap_on_warnings_holds_over_time_and_spares_errors)
{
    live_start(LIST("WARPLINT_THRESHOLDS=max-warnings=2"));
    EVERY (1000, 4000)
        LAUNCH_OF(.kernel = (char[]){(char)('a' + turn), 0}, .block = 8);
    live_refuse((struct live_launch){.block = 2048});
    assert_logged(SHAPE, 2);
    assert_logged("further warnings are only counted", 1);
    assert_logged("error: invalid-launch", 1);
}

Test(live, news_is_saved_soon_and_mere_counts_every_two_seconds)
{
    live_start(NULL);
    EVERY (10, 1900)
        LAUNCH_OF(0);
    assert_number(live_report(), "launches", 1);
    EVERY (10, 200)
        LAUNCH_OF(0);
    cr_assert_gt(number_at(live_report(), "launches"), 190);
    LAUNCH_OF(.block = 8);
    live_pass(750);
    cr_assert_str_eq(string_at(live_report(), "findings.0.severity"), "warning");
    cr_assert(json_is_false(at(live_report(), "complete")));
}

Test(live, a_warning_describes_the_configuration_that_is_in_use)
{
    live_start(NULL);
    EVERY (10, 1000)
        LAUNCH_OF(.block = 8);
    EVERY (10, 300)
        LAUNCH_OF(.block = 16);
    live_exit();
    assert_number(live_report(), "findings.0.block.0", 16);
    assert_has(string_at(live_report(), "findings.0.message"), "16 threads");
    cr_assert_str_eq(string_at(live_report(), "findings.0.severity"), "warning");
    assert_logged(SHAPE, 1);
}

Test(live, a_first_warning_does_not_describe_a_trial)
{
    live_start(NULL);
    LAUNCH_OF(.block = 8);
    EVERY (10, 600)
        LAUNCH_OF(.block = 16);
    assert_logged(SHAPE ": k <<<8448, 16>>>", 1);
}

static const char *severity_after_giving_up(int ms)
{
    live_start(NULL);
    EVERY (100, ms)
        LAUNCH_OF(.block = 8);
    EVERY (1, 100)
        LAUNCH_OF(0);
    live_exit();
    assert_logged(SHAPE, 1);
    return string_at(live_report(), "findings.0.severity");
}

Test(live, a_slow_trial_that_was_logged_ends_as_a_note)
{
    cr_assert_str_eq(severity_after_giving_up(1000), "note");
}

Test(live, a_phase_of_the_program_stays_a_warning)
{
    cr_assert_str_eq(severity_after_giving_up(3000), "warning");
}

static void launch_many(const char *prefix, int count, struct live_launch launch)
{
    for (int i = 0; i < count; i++) {
        struct word name = word_count((uint64_t)i, "", "");
        struct text whole = {0};
        text_addf(&whole, "%s%s", prefix, name.s);
        launch.kernel = whole.data;
        live_launch(launch);
        text_free(&whole);
    }
    live_pass(10);
}

Test(live, a_full_table_keeps_errors_and_warnings_before_notes)
{
    live_start(NULL);
    launch_many("nvjet_", 2100, (struct live_launch){.block = 8});
    launch_many("tuned_", 2100, (struct live_launch){.registers = 168});
    LAUNCH_OF(.kernel = "mine", .block = 8);
    live_refuse((struct live_launch){.block = 2048});
    live_pass(600);
    assert_logged("error: invalid-launch", 1);
    assert_logged(SHAPE ": mine", 1);
    live_exit();
    cr_assert_null(element_with(live_report(), "findings", "owner", "cuBLAS"));
    cr_assert(element_with(live_report(), "gaps", "gap", "dropped-findings"));
    cr_assert(element_with(live_report(), "gaps", "gap", "dropped-notes"));
}

Test(live, a_table_full_of_warnings_keeps_an_error)
{
    live_start(NULL);
    launch_many("mine_", 2100, (struct live_launch){.block = 8});
    live_refuse((struct live_launch){.block = 2048});
    assert_logged("error: invalid-launch", 1);
}

Test(live, with_a_slow_report_only_the_first_error_waits_for_it)
{
    live_start(NULL);
    live_set_saving_ms(100);
    live_pass(10);
    int before = live_saves();
    for (int i = 0; i < 20; i++)
        live_refuse((struct live_launch){(char[]){(char)('a' + i), 0}, .block = 2048});
    assert_logged("error: invalid-launch", 20);
    cr_assert_eq(live_saves(), before + 1);
    assert_size(live_report(), "findings", 1);
    live_pass(1100);
    assert_size(live_report(), "findings", 20);
}

Test(live, with_a_quick_report_each_error_is_saved_at_once)
{
    live_start(NULL);
    live_set_saving_ms(1);
    for (int i = 0; i < 20; i++)
        live_refuse((struct live_launch){(char[]){(char)('a' + i), 0}, .block = 2048});
    assert_size(live_report(), "findings", 20);
}

Test(live, two_sites_of_one_program_are_told_apart)
{
    live_start(NULL);
    TIMES (7)
        read_back(3, 10);
    TIMES (60)
        read_back(1 + turn % 2, 10);
    live_exit();
    assert_logged("note    hidden-sync", 1);
    assert_logged("in app\n", 3);
    assert_logged("in app (call site 2)\n", 2);
}
