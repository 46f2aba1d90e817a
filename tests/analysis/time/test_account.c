/* The account of time, on a controlled clock. */
#include "tests/support/live.h"

static void assert_adds_up(json_t *time)
{
    long busy = 0;
    long idle = 0;
    size_t i;
    json_t *part;
    json_array_foreach (at(time, "busy"), i, part)
        busy += number_at(part, "ns");
    json_array_foreach (at(time, "idle"), i, part)
        idle += number_at(part, "ns");
    assert_number(time, "busy_ns", busy);
    assert_number(time, "idle_ns", idle);
    assert_number(time, "wall_ns", busy + idle);
}

Test(account, runs_from_the_first_work_to_the_last)
{
    live_start(NULL);
    live_work(5000);
    EVERY (10, 1000)
        LAUNCH_OF(.us = 2500);
    live_work(5000);
    WAIT_OF(EVENT_FREE, .us = 100);
    live_exit();
    assert_about(live_ms("time.wall_ns"), 1000);
    assert_about(live_ms("time.busy_ns"), 250);
    assert_about(live_part_ms("time.busy", "kernels"), 250);
    assert_adds_up(at(live_report(), "time"));
    assert_adds_up(at(live_report(), "time.gpus.0"));
    assert_logged("the GPU was busy for 25% of", 1);
}

Test(account, bins_keep_the_phases_apart_however_long_the_run)
{
    live_start(LIST("WARPLINT_LOG=/dev/null"));
    EVERY (100, 30000)
        LAUNCH_OF(.us = turn < 150 ? 100000 : 10000);
    live_exit();
    json_t *bins = at(live_report(), "time.gpus.0.bins");
    cr_assert(json_array_size(bins) > 32 && json_array_size(bins) <= 64);
    cr_assert_lt(number_at(bins, "5.idle_ns") * 20, number_at(bins, "5.busy_ns"));
    cr_assert_lt(number_at(bins, "50.busy_ns") * 5, number_at(bins, "50.idle_ns"));
}

Test(account, finds_the_step_among_layers_warm_up_and_a_pause)
{
    live_start(NULL);
    TIMES (200) {
        for (int layer = 0; layer < 12; layer++)
            LAUNCH_OF("layer", .us = 500);
        LAUNCH_OF("loss", .us = 10);
        live_work(turn == 0 || turn == 120 ? 2000 : 20);
    }
    live_exit();
    assert_number(live_report(), "time.steps", 200);
    assert_about(live_ms("time.step_ns"), 20);
    assert_about(live_ms("time.step_busy_ns"), 6);
}

Test(account, a_step_is_the_gpus_if_the_host_runs_ahead)
{
    live_start(NULL);
    TIMES (70)
        LAUNCH_OF(.us = 20000);
    WAIT_OF(EVENT_DEVICE_SYNC);
    live_exit();
    assert_about(live_ms("time.step_ns"), 20);
}

Test(account, has_a_row_for_each_range)
{
    live_start(NULL);
    TIMES (100) {
        live_range = "forward";
        LAUNCH_OF(.us = 6000);
        live_work(6);
        live_range = "load";
        live_work(4);
    }
    live_exit();
    assert_about(live_ms("time.ranges.0.busy_ns"), 600);
    assert_about(live_ms("time.ranges.1.idle_ns"), 400);
    cr_assert_str_eq(string_at(live_report(), "time.ranges.1.name"), "load");
}

Test(account, is_listed_as_not_checked_without_timing)
{
    live_start(LIST("WARPLINT_TIMING=0"));
    LAUNCH_OF(0);
    live_exit();
    cr_assert_null(at(live_report(), "time"));
    assert_logged("not checked: idle time", 1);
}

Test(account, a_kernel_is_no_longer_than_the_gpu_was_busy)
{
    live_start(NULL);
    LAUNCH_OF(.us = 8e6);
    LAUNCH_OF(.us = 10, .is_unsampled = true);
    WAIT_OF(EVENT_DEVICE_SYNC);
    live_exit();
    assert_about(live_ms("kernels.0.gpu_ns"), 8000);
}

Test(account, a_kernel_that_slows_down_unsampled_takes_the_busy_time_that_is_left)
{
    live_start(NULL);
    TIMES (100) {
        LAUNCH_OF("steady", .us = 1000);
        LAUNCH_OF("slowing", .us = turn < 50 ? 1000 : 3000, .is_unsampled = turn >= 50);
    }
    WAIT_OF(EVENT_DEVICE_SYNC);
    live_exit();
    assert_about(live_ms("kernels.0.gpu_ns"), 100);
    assert_about(live_ms("kernels.1.gpu_ns"), 200);
}

Test(account, a_warning_quotes_the_time_of_the_grid_that_it_shows)
{
    live_start(NULL);
    TIMES (100) {
        LAUNCH_OF(.grid = 4, .us = 240);
        if (turn % 4 == 0)
            LAUNCH_OF(.grid = 32, .us = 1780);
    }
    WAIT_OF(EVENT_DEVICE_SYNC);
    live_exit();
    assert_logged("<<<4, 256>>>", 1);
    assert_logged("about 240 us a launch", 1);
}

Test(account, findings_about_one_kernel_share_its_time)
{
    live_start(NULL);
    TIMES (100)
        LAUNCH_OF(.block = 8, .local_bytes = 4000, .us = 1000);
    WAIT_OF(EVENT_DEVICE_SYNC);
    live_exit();
    assert_about(live_gain_ms("sub-warp-block") + live_gain_ms("local-memory"), 100);
}

Test(account, a_slow_kernel_gains_nothing_while_the_host_is_slower)
{
    live_start(NULL);
    TIMES (100) {
        LAUNCH_OF(.registers = 168, .us = 1000);
        live_work(10);
    }
    live_exit();
    assert_live("low-occupancy", "note");
    assert_live("gpu-starved", "warning");
}

Test(account, a_launch_bound_loop_is_seldom_interrupted)
{
    live_start(NULL);
    TIMES (100000) {
        LAUNCH_OF(.us = 4);
        live_work(0.02);
    }
    live_exit();
    cr_assert_lt(live_questions, 150, "of 2000 polls");
    assert_about(live_ms("time.busy_ns"), 400);
    assert_about(live_gain_ms("launch-bound"), 1600);
}

Test(account, a_step_that_is_launch_bound_in_part_counts_its_long_kernel_once)
{
    live_start(NULL);
    TIMES (200) {
        for (int i = 0; i < 500; i++) {
            LAUNCH_OF("short", .us = 4);
            live_work(0.02);
        }
        LAUNCH_OF("long", .us = 10000);
        WAIT_OF(EVENT_STREAM_SYNC);
    }
    live_exit();
    assert_about(live_ms("time.busy_ns"), 2400);
}

Test(account, a_gpu_that_falls_behind_its_estimates_is_not_called_idle_for_long)
{
    live_start(NULL);
    TIMES (100000) {
        LAUNCH_OF(.us = turn < 5000 ? 4 : 20, .is_unsampled = turn >= 5000);
        live_work(0.02);
    }
    live_exit();
    assert_about(live_ms("time.busy_ns"), 1920);
}

Test(account, a_sweep_that_outgrows_its_last_sample_gets_the_busy_time)
{
    live_start(NULL);
    TIMES (380)
        LAUNCH_OF(.us = 0.015 * (1 << turn / 20), .is_unsampled = turn % 20 || turn > 260);
    WAIT_OF(EVENT_STREAM_SYNC);
    live_exit();
    assert_about(live_ms("kernels.0.gpu_ns"), 157);
}

Test(account, of_a_few_milliseconds_is_unseen)
{
    live_start(NULL);
    TIMES (7)
        LAUNCH_OF(.us = 1000);
    WAIT_OF(EVENT_DEVICE_SYNC);
    live_exit();
    json_t *time = at(live_report(), "time");
    assert_about(live_part_ms("time.idle", "unseen"), 7);
    assert_adds_up(time);
    assert_logged("the GPU was busy", 0);
    assert_logged("in a very short run", 1);
}

Test(account, has_no_step_if_all_of_them_fall_between_a_few_polls)
{
    live_start(NULL);
    LAUNCH_OF("before", .us = 10);
    live_work(40);
    TIMES (20) {
        LAUNCH_OF(.us = 8);
        live_work(0.01);
    }
    live_work(40);
    LAUNCH_OF("after", .us = 10);
    live_exit();
    assert_logged("the GPU was busy", 1);
    cr_assert_null(at(live_report(), "time.steps"));
}

Test(account, leads_with_the_steady_state)
{
    live_start(NULL);
    TIMES (4) {
        LAUNCH_OF((char[]){(char)('a' + turn), 0}, .us = 100, .line = turn + 1);
        live_work(2000);
    }
    TIMES (100) {
        LAUNCH_OF(.us = 9500, .line = 9);
        live_work(10);
    }
    live_exit();
    assert_logged("% of 998 ms, beside 8.0 s of start-up and single pauses", 1);
    assert_about(live_ms("time.busy_ns"), 950);
}

Test(account, the_time_for_which_a_process_was_stopped_is_unseen)
{
    live_start(NULL);
    TIMES (200) {
        LAUNCH_OF(.us = 5000);
        if (turn == 100) {
            live_stop(3000);
            LAUNCH_OF(.us = 5000);
        }
        live_work(5);
    }
    live_exit();
    assert_about(live_ms("time.busy_ns"), 1000);
    assert_about(live_part_ms("time.idle", "unseen"), 3000);
    assert_logged("not checked: milliseconds in which the GPU could not be polled", 1);
}

/* The helper shares the host's core, and gets it only once the host has launched and waits. */
Test(account, polls_that_come_only_while_the_gpu_works_do_not_inflate_its_share)
{
    live_start(NULL);
    TIMES (200) {
        LAUNCH_OF(.us = 10000);
        WAIT_OF(EVENT_STREAM_SYNC);
        live_stop(5);
    }
    live_exit();
    assert_about(live_ms("time.busy_ns"), 2000);
}

Test(account, a_gpu_that_had_one_short_kernel_is_left_out_of_the_mean)
{
    live_start(NULL);
    LAUNCH_OF("probe", .us = 5, .gpu = 1);
    TIMES (100) {
        LAUNCH_OF(.us = 8000, .line = 1);
        live_work(10);
    }
    LAUNCH_OF("probe", .us = 5, .gpu = 1);
    live_exit();
    assert_about(live_ms("time.busy_ns"), 800);
    assert_about(live_gain_ms("gpu-starved"), 200);
    assert_logged("the GPU was busy", 1);
}

Test(account, a_short_benchmarks_kernel_is_weighed_without_its_set_up)
{
    live_start(NULL);
    WAIT_OF(EVENT_BLOCKING_COPY, OP_COPY_IN, .bytes = UINT64_C(8) << 30, .us = 900000);
    live_work(1000);
    TIMES (10)
        LAUNCH_OF(.registers = 168, .us = 2000);
    WAIT_OF(EVENT_DEVICE_SYNC, .line = 2);
    live_exit();
    assert_live("low-occupancy", "warning");
    assert_has(string_at(live_finding("hidden-sync"), "message"), "move 8.0 GiB");
}

static void train(int steps, int parts, int chunks)
{
    live_start(NULL);
    TIMES (steps) {
        for (int part = 0; part < parts; part++)
            for (int kernel = 0; kernel < 20; kernel++)
                LAUNCH_OF((char[]){(char)('a' + kernel), 0}, .us = 500);
        for (int chunk = 0; chunk < chunks; chunk++)
            LAUNCH_OF("multi_tensor_apply_kernel", .us = 10, .line = 5,
                      .library = "libtorch_cuda.so");
    }
    WAIT_OF(EVENT_DEVICE_SYNC);
}

Test(account, the_optimiser_marks_a_step_however_it_is_split)
{
    train(20, 4, 1);
    live_exit();
    assert_about(live_ms("time.step_ns"), 40);
    train(20, 1, 50);
    live_exit();
    assert_about(live_ms("time.step_ns"), 10.5);
    assert_number(live_report(), "time.steps", 20);
}

Test(account, a_final_download_gives_no_wrong_step)
{
    for (uint64_t mib = 1; mib <= 4096; mib *= 4096) {
        live_start(NULL);
        TIMES (500)
            LAUNCH_OF(.us = 500);
        WAIT_OF(EVENT_BLOCKING_COPY, OP_COPY_OUT, .bytes = mib << 20, .us = (double)mib * 200);
        live_exit();
        if (mib == 1 || at(live_report(), "time.step_ns"))
            assert_about(live_ms("time.step_ns"), 0.5);
    }
}

Test(account, launches_in_no_order_have_no_step)
{
    live_start(NULL);
    TIMES (2000) {
        LAUNCH_OF((char[]){(char)('a' + hash_mix(hash_mix((uint64_t)turn + 1)) % 10), 0},
                  .us = 500);
        live_work(0.5);
    }
    WAIT_OF(EVENT_DEVICE_SYNC);
    live_exit();
    cr_assert_null(at(live_report(), "time.step_ns"));
}

Test(account, says_which_kernels_are_too_short_to_time)
{
    live_start(NULL);
    EVERY (1, 100) {
        LAUNCH_OF("short", .us = 4);
        LAUNCH_OF("long", .us = 6);
    }
    live_exit();
    cr_assert(json_is_true(at(live_report(), "kernels.0.gpu_ns_is_rough")));
    cr_assert_null(at(live_report(), "kernels.1.gpu_ns_is_rough"));
}
