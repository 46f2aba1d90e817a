#include "tests/support/live.h"

#define IN_PYTHON(number) .line = (number), .python_file = "train.py"
#define AT(number) IN_PYTHON(number), .library = "libtorch_cuda.so"
#define UPLOAD(...) WAIT_OF(EVENT_BLOCKING_COPY, OP_COPY_IN, .bytes = 1 << 20, __VA_ARGS__)
#define DOWNLOAD(...) WAIT_OF(EVENT_BLOCKING_COPY, OP_COPY_OUT, .bytes = 1 << 20, __VA_ARGS__)

static void train(const char *kernel, void (*load)(double ms), double load_ms)
{
    live_start(NULL);
    TIMES (50) {
        load(load_ms);
        UPLOAD(AT(36));
        LAUNCH_OF(kernel, .us = 5000, AT(41));
    }
    live_exit();
}

Test(gpu_starved, without_stacks_it_gives_the_calls_on_both_sides_and_guesses_no_cause)
{
    train("k", live_work, 25);
    assert_logged("warning: gpu-starved: before train.py:36, since the call at train.py:41", 1);
    assert_logged("num_workers", 0);
    assert_about(live_gain_ms("gpu-starved"), 1000);
    assert_number(live_finding("gpu-starved"), "from.python_line", 41);
    cr_assert_str_eq(string_at(live_finding("gpu-starved"), "cause"), "code");
}

Test(gpu_starved, code_that_the_gpu_hides_costs_nothing)
{
    train("k", live_work, 4);
    assert_live("gpu-starved", "none");
}

Test(gpu_starved, a_server_sleeps_until_its_next_request)
{
    train("k", live_pass, 25);
    assert_logged("warning:", 0);
    assert_about(live_part_ms("time.idle", "asleep"), 1000);
}

Test(gpu_starved, a_training_job_sleeps_only_for_its_data)
{
    train("softmax_warp_backward", live_pass, 25);
    assert_live("gpu-starved", "warning");
}

Test(gpu_starved, a_users_own_kernel_is_no_sign_of_training)
{
    live_start(NULL);
    EVERY (25, 1000)
        LAUNCH_OF("backward_euler", .us = 5000, .line = 1);
    live_exit();
    assert_live("gpu-starved", "none");
    assert_about(live_part_ms("time.idle", "asleep"), 760);
}

static void wait_as(enum host_state state, uint64_t others_ns)
{
    live_start(NULL);
    TIMES (50) {
        LAUNCH_OF(.us = 5000, .line = 1);
        live_pass_as(25, (struct host_reading){state, 100 * MICROSECOND, others_ns});
    }
    live_exit();
}

Test(gpu_starved, a_host_that_waits_for_a_processor_or_for_its_own_thread_is_not_asleep)
{
    wait_as(HOST_RUNNABLE, 0);
    assert_about(live_gain_ms("gpu-starved"), 950);
    wait_as(HOST_AWAITS_THREAD, MILLISECOND);
    assert_about(live_gain_ms("gpu-starved"), 950);
    wait_as(HOST_AWAITS_THREAD, 0);
    assert_live("gpu-starved", "none");
    wait_as(HOST_BLOCKED, MILLISECOND);
    assert_live("gpu-starved", "none");
}

static void starve(int steps)
{
    TIMES (steps) {
        LAUNCH_OF(.us = 2000, .line = 9000);
        live_work(10);
    }
}

Test(gpu_starved, waits_in_the_warm_up_take_nothing_from_it)
{
    live_start(NULL);
    TIMES (3) {
        LAUNCH_OF(.us = 400000, .line = 9000);
        WAIT_OF(EVENT_DEVICE_SYNC, .line = 2);
    }
    starve(100);
    live_exit();
    assert_live("gpu-starved", "warning");
    assert_about(live_gain_ms("gpu-starved"), 790);
    cr_assert_lt(live_part_ms("time.idle", "waits"), 10);
}

Test(gpu_starved, is_found_after_thousands_of_lines_that_ran_once)
{
    live_start(NULL);
    TIMES (3000) {
        LAUNCH_OF(.us = 100);
        WAIT_OF(EVENT_STREAM_SYNC, .line = turn + 1);
    }
    starve(100);
    live_exit();
    assert_about(live_gain_ms("gpu-starved"), 790);
    assert_logged("not checked", 0);
}

Test(gpu_starved, its_count_and_its_length_make_up_its_time)
{
    live_start(NULL);
    TIMES (101) {
        LAUNCH_OF(.us = 1000, .line = 1);
        live_work(turn == 50 ? 1001 : 11);
    }
    live_exit();
    assert_about((double)number_at(live_finding("gpu-starved"), "count"), 100);
    const char *words = strstr(string_at(live_finding("gpu-starved"), "message"), "about ");
    assert_about(strtod(words + strlen("about "), NULL), 20);
}

Test(gpu_starved, a_notebook_that_trains_waits_for_its_user)
{
    train("softmax_warp_backward", live_pass, 4000);
    assert_live("gpu-starved", "none");
}

Test(gpu_starved, a_checkpoint_is_one_finding_with_its_copies)
{
    live_start(NULL);
    TIMES (200) {
        LAUNCH_OF(.us = 10000, AT(10));
        live_work(10);
        for (int tensor = 0; turn % 10 == 9 && tensor < 4; tensor++) {
            DOWNLOAD(AT(20), .us = 5000);
            live_pass_at(20, "train.py:main:20 /torch/serialization.py:save:900");
        }
    }
    live_exit();
    assert_logged("warning:", 1);
    assert_logged("async_save", 1);
    assert_number(live_finding("gpu-starved"), "site.python_line", 20);
    assert_about(live_gain_ms("gpu-starved"), 1900);
}

Test(gpu_starved, the_round_trip_of_a_gloo_collective_is_no_lines_fault)
{
    live_start(NULL);
    TIMES (50) {
        LAUNCH_OF(.us = 2000, AT(10));
        DOWNLOAD(AT(11));
        live_work(10);
        live_add_work((struct work_event){.op = OP_COPY_IN, .bytes = 1 << 20, .is_gloos = true});
    }
    live_exit();
    assert_live("gpu-starved", "none");
    cr_assert_eq(live_gain_ms("hidden-sync"), 0);
    assert_about(live_part_ms("time.idle", "collectives"), 500);
    assert_number(live_report(), "collectives.0.calls", 50);
}

Test(gpu_starved, compilation_is_start_up)
{
    live_start(NULL);
    TIMES (20) {
        live_work(500);
        LAUNCH_OF(.block = 32 + 32 * (uint32_t)turn, .us = 1000, AT(10));
    }
    live_exit();
    assert_live("gpu-starved", "none");
    assert_about(live_part_ms("time.idle", "start-up"), 9500);
}

Test(gpu_starved, one_long_pause_among_short_ones_is_no_warning)
{
    live_start(NULL);
    TIMES (100) {
        LAUNCH_OF(.us = 50000, AT(10));
        live_work(turn == 50 ? 3000 : 51);
    }
    live_exit();
    assert_logged("warning:", 0);
}

Test(gpu_starved, is_seen_through_the_driver)
{
    struct outcome o =
        HOST_WITH("WARPLINT_STACKS=0", "init", "kernel us=500", "launch n=30; spin us=10000");
    assert_severity(o, "gpu-starved", "warning");
    assert_has(string_at(finding_of(&o, "gpu-starved"), "to.call"), "cuLaunchKernel");
}

Test(gpu_starved, the_system_tells_a_host_that_waits_for_its_thread_from_one_that_sleeps)
{
#define TWICE(...) __VA_ARGS__, __VA_ARGS__
#define IN_A_LOOP(wait) "init", "kernel us=500", TWICE(TWICE(TWICE(TWICE("launch", wait))))
    struct outcome o = HOST(IN_A_LOOP("spin threads=1 us=30000"));
    assert_severity(o, "gpu-starved", "warning");
    o = HOST(IN_A_LOOP("sleep threads=1 us=30000"));
    assert_lacks(o.err, "warning: gpu-starved");
}
