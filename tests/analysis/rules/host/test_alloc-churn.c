#include "tests/support/live.h"
#include "tests/support/loops.h"

static void churn(const char *call, int gpu)
{
    WAIT_OF(EVENT_FREE, .us = 1000, .call = call, .gpu = gpu);
    WAIT_OF(EVENT_ALLOCATION, .us = 1000, .gpu = gpu);
}

Test(alloc_churn, gains_the_idle_time_in_the_free_and_the_allocation)
{
    live_start(NULL);
    TIMES (200) {
        LAUNCH_OF(.us = 3000);
        churn("cuMemFree", 0);
    }
    live_exit();
    assert_live("alloc-churn", "warning");
    assert_about(live_gain_ms("alloc-churn"), 400);
    assert_about(live_part_ms("time.idle", "calls"), 400);
}

Test(alloc_churn, churn_of_device_and_pinned_memory)
{
    struct outcome device = HOST(START, "launch n=10; churn");
    assert_has(string_at(finding_of(&device, "alloc-churn"), "message"),
               "device memory is given back");
    struct outcome pinned = HOST(START, "launch n=10; churn pinned=1");
    assert_has(string_at(finding_of(&pinned, "alloc-churn"), "message"),
               "pinned memory is given back");
}

Test(alloc_churn, a_final_free_does_not_turn_set_up_into_churn)
{
    live_start(NULL);
    TIMES (30) {
        LAUNCH_OF(.us = 1000);
        churn("cuMemFree", 0);
    }
    EVERY (2, 4000)
        LAUNCH_OF(.us = 2000);
    churn("cuMemFree", 0);
    live_exit();
    assert_live("alloc-churn", "note");
}

Test(alloc_churn, many_calls_with_no_launch_between_are_no_loop)
{
    struct outcome burst = HOST(START, "launch", "churn n=100", "copy from=pageable n=100");
    cr_assert_eq(json_array_size(at(burst.report, "findings")), 0);
}

Test(alloc_churn, one_call_on_each_gpu_is_no_loop)
{
    struct outcome o =
        HOST("init", "kernel",
             "each-gpu do launch; churn; async from=pageable; copy to=pageable; devsync");
    cr_assert_eq(json_array_size(at(o.report, "findings")), 0, "%s", o.err);
}

Test(alloc_churn, churn_while_another_gpu_works)
{
    live_start(NULL);
    TIMES (100) {
        LAUNCH_OF(.us = 500, .gpu = 1);
        churn("cuMemFreeHost", 0);
    }
    live_exit();
    assert_live("alloc-churn", "warning");
    assert_about(live_gain_ms("alloc-churn"), 150);
}

Test(alloc_churn, a_pool_that_is_emptied_is_blamed_for_the_slow_wait_too)
{
    live_start(NULL);
    TIMES (3000) {
        MAKE(EMPTIED_POOL, .line = 1, .kib = 65536, .us = 80);
        LAUNCH_OF(.us = 500);
        WAIT_OF(EVENT_STREAM_SYNC, .line = 2, .us = 100);
    }
    live_exit();
    assert_logged("cudaMemPoolAttrReleaseThreshold", 1);
    assert_about(live_gain_ms("alloc-churn"), 540);
    assert_logged("1 warning", 1);
}
