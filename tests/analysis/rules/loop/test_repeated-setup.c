#include "tests/support/live.h"

#define RULE "repeated-setup"
#define IN_CUBLAS(function, at) .library = "libcublas.so.13", .entry = (function), .line = (at)

static void multiply_with_new_handle(int package_depth)
{
    MAKE(MEMORY, IN_CUBLAS("cublasCreate_v2", 12), .handle = 1, .kib = 8192, .us = 150,
         .python_file = package_depth ? "a.py" : NULL, .package_depth = package_depth);
    LAUNCH_OF(.us = 100);
    WAIT_OF(EVENT_DEVICE_SYNC, IN_CUBLAS("cublasDestroy_v2", 14));
    DESTROY(MEMORY, IN_CUBLAS("cublasDestroy_v2", 14), .handle = 1, .us = 150);
}

Test(repeated_setup, a_handle_is_charged_to_the_call_that_makes_it)
{
    live_start(NULL);
    TIMES (3000)
        multiply_with_new_handle(0);
    live_exit();
    assert_live(RULE, "warning");
    assert_logged("a library's handle or plan is made again and again, by cublasCreate\n", 1);
    assert_about(live_gain_ms(RULE), 900);
    assert_live("alloc-churn", "none");
    assert_live("device-sync", "none");
}

Test(repeated_setup, a_handle_that_a_package_makes_is_a_note)
{
    live_start(NULL);
    TIMES (3000)
        multiply_with_new_handle(5);
    live_exit();
    assert_live(RULE, "note");
}

Test(repeated_setup, memory_that_a_library_uses_within_a_call_is_no_handle)
{
    live_start(NULL);
    TIMES (3000) {
        MAKE(MEMORY, IN_CUBLAS("cublasSgetrf", 12), .handle = 1, .us = 150);
        LAUNCH_OF(.us = 100);
        DESTROY(MEMORY, IN_CUBLAS("cublasSgetrf", 12), .handle = 1, .us = 150);
    }
    live_exit();
    assert_live(RULE, "none");
    assert_live("alloc-churn", "note");
}

Test(repeated_setup, a_graph_is_charged_with_its_upload_and_its_end_and_comes_before_the_wait)
{
    live_start(NULL);
    TIMES (3000) {
        live_work(0.05);
        MAKE(EXECUTABLE, .line = 1, .handle = 1, .us = 120);
        WAIT_OF(EVENT_FIRST_USE, .resource = RESOURCE_EXECUTABLE, .handle = 1, .us = 90);
        LAUNCH_OF(.us = 110);
        WAIT_OF(EVENT_STREAM_SYNC, .line = 2);
        DESTROY(EXECUTABLE, .handle = 1, .us = 40);
    }
    live_exit();
    cr_assert_str_eq(string_at(live_report(), "findings.0.rule"), RULE, "%s", live_log());
    assert_logged("cudaGraphExecUpdate", 1);
    assert_about(live_gain_ms(RULE), 750);
    assert_about(live_gain_ms(RULE) + live_gain_ms("stream-sync"), live_ms("time.idle_ns"));
}

Test(repeated_setup, graphs_that_are_kept_are_no_fault)
{
    live_start(NULL);
    TIMES (40) {
        MAKE(EXECUTABLE, .handle = (uintptr_t)turn + 1, .us = 100000);
        LAUNCH_OF(.us = 1000);
    }
    live_exit();
    assert_live(RULE, "none");
}

Test(repeated_setup, streams_made_while_the_gpu_is_at_work_cost_nothing)
{
    live_start(NULL);
    TIMES (1000) {
        LAUNCH_OF(.us = 4000);
        live_work(1.5);
        MAKE(STREAM, .handle = 1, .us = 500);
        DESTROY(STREAM, .handle = 1, .us = 500);
        WAIT_OF(EVENT_STREAM_SYNC, .line = 2);
        live_work(4);
    }
    live_exit();
    assert_live(RULE, "none");
    assert_live("gpu-starved", "warning");
}

Test(repeated_setup, an_event_that_is_seen_stands_for_those_that_are_not)
{
    live_start(NULL);
    TIMES (50000) {
        live_work(0.031);
        MAKE(EVENT, .handle = 1, .us = 0.5);
        LAUNCH_OF(.us = 4);
        DESTROY(EVENT, .handle = 1, .us = 0.5);
    }
    live_exit();
    assert_live(RULE, "warning");
    cr_assert_gt(live_gain_ms(RULE), 1000, "%s", live_log());
}

static void compile(int times, bool new_names, int stamps)
{
    char name[16];
    TIMES (times) {
        live_pass(200);
        MAKE(MODULE, .python_file = "serve.py", .line = 7, .caller = "libtorch_cuda.so",
             .handle = (uintptr_t)turn + 1, .us = 300);
        (void)snprintf(name, sizeof(name), "k%d", new_names ? turn : 0);
        LAUNCH_OF(name, .registers = 16 + turn % 64, .us = 1000);
        for (int i = 0; i < stamps; i++)
            live_add_work((struct work_event){.op = OP_STAMP});
    }
}

Test(repeated_setup, compiling_to_the_end_is_charged_with_the_compilers_time)
{
    live_start(NULL);
    compile(20, false, 0);
    assert_logged(RULE, 0);
    live_exit();
    assert_logged("warning: repeated-setup: at serve.py:7\n  a kernel is compiled", 1);
    assert_logged("tl.constexpr", 1);
    assert_about(live_gain_ms(RULE), 3600);
}

Test(repeated_setup, a_running_process_is_told_once_that_outlasts_any_warm_up)
{
    live_start(NULL);
    compile(650, false, 0);
    assert_logged("warning: repeated-setup", 1);
}

Test(repeated_setup, warm_up_ends)
{
    live_start(NULL);
    compile(40, false, 0);
    EVERY (1, 200)
        LAUNCH_OF("k0", .registers = 16, .us = 1000);
    live_exit();
    assert_live(RULE, "none");
}

Test(repeated_setup, an_autotuner_times_what_it_compiles)
{
    live_start(NULL);
    compile(40, false, 20);
    live_exit();
    assert_live(RULE, "none");
}

Test(repeated_setup, different_kernels_each_need_compiling)
{
    live_start(NULL);
    compile(40, true, 0);
    live_exit();
    assert_live(RULE, "none");
}

Test(repeated_setup, torch_compile_that_tunes_each_time_is_still_compiling_each_time)
{
    live_start(NULL);
    TIMES (12) {
        live_pass(400);
        for (int form = 1; form <= 2; form++)
            MAKE(MODULE, .python_file = "a.py", .line = 7,
                 .handle = 2 * (uintptr_t)turn + (uintptr_t)form, .us = 300);
        for (int trial = 0; trial < 200; trial++) {
            MAKE(EVENT, .python_file = "a.py", .line = 7, .handle = 1, .us = 0.2);
            LAUNCH_OF(.us = 3);
            live_add_work((struct work_event){.op = OP_STAMP});
            DESTROY(EVENT, .handle = 1);
        }
    }
    live_exit();
    assert_logged("warning: repeated-setup: at a.py:7\n  a kernel is compiled", 1);
}
