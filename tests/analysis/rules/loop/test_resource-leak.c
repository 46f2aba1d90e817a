#include "analysis/run/loops/resources.h"
#include "tests/support/live.h"

#define RULE "resource-leak"

static uintptr_t handles;

static void run_steps(int count, double ms)
{
    TIMES (count) {
        LAUNCH_OF(.us = 100);
        live_pass(ms);
    }
}

static void keep_mib(int mib, int line)
{
    MAKE(MEMORY, .python_file = "a.py", .line = line, .handle = ++handles,
         .kib = (uint32_t)mib << 10);
}

Test(resource_leak, gives_the_rate_the_line_and_the_time_that_is_left)
{
    live_start(NULL);
    TIMES (100)
        keep_mib(100, 1);
    TIMES (1000) {
        MAKE(MEMORY, .python_file = "a.py", .line = 2, .handle = 1 << 30, .kib = 64 << 10);
        keep_mib(1, 3);
        run_steps(10, 6);
        DESTROY(MEMORY, .line = 4, .handle = 1 << 30);
    }
    assert_logged(RULE, 0);
    live_exit();
    assert_logged("warning: resource-leak: at a.py:3\n", 1);
    assert_logged("ever more device memory: 10.7 GiB now, and about 16.7 MiB more each second", 1);
    assert_logged("the GPU's 80.0 GiB run out within 71 minutes (modelled)", 1);
}

Test(resource_leak, sizes_that_keep_rising_may_be_a_cache)
{
    live_start(NULL);
    TIMES (200) {
        keep_mib(20 + turn / 10, 3);
        run_steps(10, 6);
    }
    live_exit();
    assert_logged("fix: this line asks for ever larger arrays, and the cache keeps", 1);
}

Test(resource_leak, sizes_that_only_vary_are_no_cache)
{
    live_start(NULL);
    TIMES (200) {
        keep_mib(20 + turn % 4, 3);
        run_steps(10, 6);
    }
    live_exit();
    assert_logged("fix: look for ", 1);
}

Test(resource_leak, a_running_process_is_told_after_the_threshold)
{
    live_start(LIST("WARPLINT_THRESHOLDS=leak-seconds=20"));
    TIMES (300) {
        MAKE(STREAM, .handle = ++handles);
        run_steps(1, 100);
        if (turn == 180)
            assert_logged(RULE, 0);
    }
    assert_logged("cudaStreamDestroy", 1);
}

Test(resource_leak, one_that_starts_late_and_comes_in_bursts)
{
    live_start(NULL);
    TIMES (200) {
        keep_mib(10, 1);
        run_steps(1, 0.1);
    }
    run_steps(50000, 0.1);
    TIMES (300) {
        keep_mib(1, 2);
        run_steps(turn % 6 ? 1 : 100, 0.1);
    }
    live_exit();
    assert_logged("warning: resource-leak: at a.py:2\n", 1);
}

Test(resource_leak, a_cache_that_levels_off)
{
    live_start(NULL);
    TIMES (200) {
        keep_mib(20, 1);
        run_steps(10, 0.1);
    }
    run_steps(1000, 0.1);
    live_exit();
    assert_live(RULE, "none");
}

Test(resource_leak, a_cache_that_grows_ever_more_slowly)
{
    live_start(NULL);
    TIMES (200) {
        keep_mib(20, 1);
        run_steps(1 + (1 << turn / 20), 0.1);
    }
    live_exit();
    assert_live(RULE, "none");
}

Test(resource_leak, one_buffer_of_ever_larger_sizes)
{
    live_start(NULL);
    TIMES (200) {
        DESTROY(MEMORY, .handle = handles);
        keep_mib(turn + 1, 1);
        run_steps(10, 0.1);
    }
    live_exit();
    assert_live(RULE, "none");
}

Test(resource_leak, more_than_the_table_holds_that_are_given_back_in_the_end)
{
    live_start(NULL);
    TIMES (2 * MAX_RESOURCES) {
        MAKE(EVENT, .handle = ++handles);
        run_steps(1, 0.1);
    }
    for (; handles > 10; handles--)
        DESTROY(EVENT, .handle = handles);
    live_exit();
    assert_live(RULE, "none");
}

Test(resource_leak, more_than_the_table_holds_are_still_counted)
{
    live_start(NULL);
    TIMES (2 * MAX_RESOURCES) {
        MAKE(GRAPH, .handle = ++handles);
        run_steps(1, 0.1);
    }
    live_exit();
    assert_number(live_finding(RULE), "count", 2L * MAX_RESOURCES);
}

static void grow_pool(bool is_one_buffer)
{
    live_start(NULL);
    TIMES (100) {
        uintptr_t address = (uintptr_t)turn + 1;
        live_memory((struct memory_event){address, .bytes = (is_one_buffer ? address : 1) << 25,
                                          MEMORY_MADE, RESOURCE_POOLED});
        MAKE(EMPTIED_POOL, .kib = (uint32_t)(turn + 1) << 15, .us = 100);
        run_steps(10, 0.1);
        if (is_one_buffer)
            live_memory((struct memory_event){address, .change = MEMORY_RELEASED, RESOURCE_POOLED});
        WAIT_OF(EVENT_STREAM_SYNC);
    }
    live_exit();
}

Test(resource_leak, not_one_pooled_buffer_that_grows_by_design)
{
    grow_pool(true);
    assert_live("resource-leak", "none");
}

Test(resource_leak, a_pool_that_keeps_growing)
{
    grow_pool(false);
    assert_logged("ever more pooled device memory: 3.1 GiB now", 1);
    assert_live("alloc-churn", "none");
}

Test(resource_leak, a_module_for_each_different_kernel)
{
    char name[16];
    live_start(NULL);
    TIMES (300) {
        MAKE(MODULE, .handle = ++handles);
        (void)snprintf(name, sizeof(name), "k%d", turn);
        LAUNCH_OF(name);
    }
    live_exit();
    assert_live(RULE, "none");
}

Test(resource_leak, the_first_step_of_a_model_is_no_loop)
{
    char name[16];
    live_start(NULL);
    TIMES (100) {
        keep_mib(20, 1);
        (void)snprintf(name, sizeof(name), "k%d", turn / 2);
        LAUNCH_OF(name);
    }
    live_exit();
    assert_live(RULE, "none");
}
