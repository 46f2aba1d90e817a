#include "tests/support/live.h"
#include "tests/support/loops.h"

#define READ_BACK(...) WAIT_OF(EVENT_BLOCKING_COPY, OP_COPY_OUT, __VA_ARGS__)

Test(hidden_sync, a_read_back_after_each_launch)
{
    struct outcome o = HOST(START, "launch s=1 n=30; async s=1 to=pinned bytes=4; sync s=1");
    assert_severity(o, "pageable-copy", "none");
    assert_severity(o, "stream-sync", "none");
    assert_number(finding_of(&o, "hidden-sync"), "count", 30);
    cr_assert_gt(number_at(finding_of(&o, "hidden-sync"), "time_ns"), 0);
    assert_has(string_at(finding_of(&o, "hidden-sync"), "message"), "a read-back of 4 bytes");
}

static void step_with_read_back(double gpu_ms, double host_ms, int steps)
{
    TIMES (steps) {
        LAUNCH_OF(.us = gpu_ms * 1000);
        READ_BACK(.us = 5);
        live_work(host_ms);
    }
}

Test(hidden_sync, a_wait_that_costs_little_is_a_note_however_often_it_comes)
{
    live_start(NULL);
    step_with_read_back(20, 0.1, 200);
    live_exit();
    assert_live("hidden-sync", "note");
}

Test(hidden_sync, gains_the_idle_time_after_it)
{
    live_start(NULL);
    step_with_read_back(8, 2, 200);
    live_exit();
    assert_live("hidden-sync", "warning");
    assert_about(live_gain_ms("hidden-sync"), 400);
    assert_live("gpu-starved", "none");
}

Test(hidden_sync, gains_no_more_than_it_blocked_and_leaves_the_rest_to_the_hosts_code)
{
    live_start(NULL);
    step_with_read_back(2, 8, 200);
    live_exit();
    assert_about(live_gain_ms("hidden-sync"), 400);
    assert_about(live_gain_ms("gpu-starved"), 1200);
    cr_assert_leq(live_gain_ms("hidden-sync") + live_gain_ms("gpu-starved"),
                  live_ms("time.idle_ns") * 1.01);
}

Test(hidden_sync, an_early_copy_does_not_hide_a_late_loop)
{
    live_start(NULL);
    step_with_read_back(1, 0, 2);
    EVERY (1, 30000)
        LAUNCH_OF(.us = 1000);
    step_with_read_back(0.05, 0.05, 1000);
    live_exit();
    assert_live("hidden-sync", "warning");
    assert_has(string_at(live_finding("hidden-sync"), "message"), "after every launch");
}

Test(hidden_sync, set_up_that_keeps_meeting_new_kernels_is_no_loop)
{
    live_start(NULL);
    TIMES (30) {
        LAUNCH_OF(.block = 32 + 32 * (uint32_t)turn, .us = 2000);
        READ_BACK(0);
        live_work(2);
    }
    live_exit();
    assert_live("hidden-sync", "note");
    cr_assert_eq(live_gain_ms("hidden-sync"), 0);
}

static void wait_twice(int second_depth)
{
    live_start(NULL);
    TIMES (100) {
        LAUNCH_OF(.us = 8000, .line = 1, .python_file = "train.py");
        READ_BACK(.line = 2, .python_file = "train.py");
        READ_BACK(.line = 3, .python_file = "train.py", .package_depth = second_depth);
        live_work(4);
    }
    live_exit();
}

Test(hidden_sync, names_a_later_wait_that_would_take_its_place)
{
    wait_twice(0);
    assert_logged("warning: hidden-sync: at train.py:2", 1);
    assert_logged("do the same at train.py:3", 1);
}

Test(hidden_sync, gains_nothing_if_a_library_would_wait_in_its_place)
{
    wait_twice(5);
    assert_live("hidden-sync", "note");
    assert_about(live_gain_ms("gpu-starved"), 400);
}

Test(hidden_sync, the_old_threshold_on_frequency_still_holds_when_it_is_set)
{
    live_start(LIST("WARPLINT_THRESHOLDS=launches-per-sync=1"));
    step_with_read_back(8, 2, 200);
    live_exit();
    assert_live("hidden-sync", "note");
}

Test(hidden_sync, an_explicit_wait_for_a_large_pinned_copy_is_not_hidden)
{
    struct outcome o = HOST(START, "launch s=1 n=30; async s=1 to=pinned bytes=1000000; sync s=1");
    assert_severity(o, "hidden-sync", "none");
}

Test(hidden_sync, a_fill_counts_only_if_it_blocked)
{
    struct outcome device = HOST("init", "kernel", "launch n=12; fill; copy");
    assert_severity(device, "hidden-sync", "none");
    struct outcome pinned = HOST("init", "kernel us=10000", "launch n=16; fill to=pinned");
    assert_has(string_at(finding_of(&pinned, "hidden-sync"), "message"), "blocking memset");
}

Test(hidden_sync, read_backs_that_serialise_gpus)
{
    live_start(NULL);
    TIMES (40) {
        LAUNCH_OF(.us = 5000, .gpu = turn % 2);
        READ_BACK(.gpu = turn % 2);
    }
    live_exit();
    assert_live("hidden-sync", "warning");
    assert_logged("the GPUs work one after another", 1);
}

Test(hidden_sync, a_wait_on_one_gpu_is_not_for_a_copy_on_another)
{
    struct outcome o = HOST("init", "kernel", "each-gpu n=20 do launch; async to=pinned then sync");
    assert_severity(o, "hidden-sync", "none");
}

Test(hidden_sync, a_download_behind_a_kernel_is_timed_without_the_kernel)
{
    live_start(NULL);
    TIMES (200) {
        LAUNCH_OF(.us = 1000);
        WAIT_OF(EVENT_BLOCKING_COPY, OP_COPY_OUT, .bytes = 20000000, .us = 2000);
    }
    live_exit();
    assert_logged("at about 10.0 GB/s, through pageable memory", 1);
    assert_logged("cudaMallocHost", 1);
    assert_about(live_gain_ms("hidden-sync"), 240);
}

Test(hidden_sync, pinned_copies_gain_only_what_kernels_can_hide)
{
    live_start(NULL);
    TIMES (200) {
        LAUNCH_OF(.us = 500);
        WAIT_OF(EVENT_BLOCKING_COPY, OP_COPY_OUT, .bytes = 100000000, .us = 2000,
                .is_pinned = true);
    }
    live_exit();
    assert_logged("overlap the copies with kernels", 1);
    assert_logged("(modelled)", 1);
    assert_about(live_gain_ms("hidden-sync"), 100);
}

Test(hidden_sync, a_programs_one_upload_and_one_download_are_a_note)
{
    live_start(NULL);
    LAUNCH_OF("clear", .us = 10);
    live_work(2000);
    WAIT_OF(EVENT_BLOCKING_COPY, OP_COPY_IN, .line = 1, .bytes = 1200000000, .us = 120000);
    LAUNCH_OF(.us = 4000);
    WAIT_OF(EVENT_BLOCKING_COPY, OP_COPY_OUT, .line = 2, .bytes = 810000000, .us = 81000);
    live_exit();
    assert_live("hidden-sync", "note");
    assert_has(string_at(live_finding("hidden-sync"), "message"), "blocking copies move 1.9 GiB");
    assert_about(live_ms("findings.0.time_ns"), 201);
}

Test(hidden_sync, a_loop_that_reads_once_a_step_is_not_told_to_do_that)
{
    live_start(NULL);
    TIMES (600) {
        LAUNCH_OF(.us = 300);
        WAIT_OF(EVENT_STREAM_SYNC, OP_COPY_OUT, .line = 2, .python_file = "jax.py",
                .caller = "xla_cuda_plugin.so");
        live_work(0.2);
    }
    live_exit();
    assert_logged("read many steps' worth at a time", 1);
    assert_logged("once a step", 0);
    assert_logged(".item()", 0);
}

Test(hidden_sync, a_copy_in_python_that_is_awaited_on_the_next_line_has_the_whole_gain)
{
    live_start(NULL);
    TIMES (200) {
        LAUNCH_OF(.us = 10000);
        WAIT_OF(EVENT_PAGEABLE_COPY, OP_COPY_OUT, 50, .python_file = "app.py");
        WAIT_OF(EVENT_STREAM_SYNC, .line = 51, .python_file = "app.py", .us = 1);
        live_work(5);
    }
    live_exit();
    assert_live("hidden-sync", "warning");
    assert_number(live_finding("hidden-sync"), "site.python_line", 50);
    assert_about(live_gain_ms("hidden-sync"), 1000);
    assert_live("pageable-copy", "none");
}
