/* NVML's counters: they are read where it has them, and a slow NVML holds nothing else up. */
#include "analysis/base/text.h"
#include "tests/support/harness.h"

static const char *path_with_nvml(void)
{
    struct text path = {0};
    text_addf(&path, "LD_LIBRARY_PATH=%s:%s", built("nvml"), built(""));
    return path.data;
}

static struct outcome run_with_nvml(const char *setting)
{
    return run_unharmed(
        (struct setup){.arguments = LIST("init", "kernel us=2500000", "launch", "devsync"),
                       .variables = LIST(path_with_nvml(), setting)});
}

Test(counters, are_read_where_nvml_has_them)
{
    only_in_full_suite();
    struct outcome o = run_with_nvml("WARPLINT_COUNTERS=1");
    assert_has(o.err,
               "whole device: SMs busy 20%, achieved occupancy 30%, tensor cores 50%, DRAM 100%");
    cr_assert_gt(number_at(o.report, "time.gpus.0.counters.covered_ns"), 0);
}

Test(counters, can_be_switched_off)
{
    only_in_full_suite();
    assert_lacks(run_with_nvml("WARPLINT_COUNTERS=0").err, "whole device");
}

Test(counters, of_the_whole_gpu_are_not_given_for_an_instance_of_mig)
{
    only_in_full_suite();
    assert_lacks(run_with_nvml("FAKE_MIG=1").err, "whole device");
}

static void assert_hang_is_seen(const char *stall)
{
    struct outcome o = run((struct setup){
        .arguments = LIST("init", "kernel us=3000000", "launch", "devsync"),
        .variables = LIST(path_with_nvml(), stall, "WARPLINT_THRESHOLDS=hang-seconds=1")});
    assert_has(o.err, "warning: gpu-hang");
    cr_assert_lt(gap_count(&o, "unseen-time"), 1000, "%s", o.err);
}

Test(counters, a_slow_start_hides_no_hang)
{
    only_in_full_suite();
    assert_hang_is_seen("FAKE_STALL=nvmlInit_v2");
}

Test(counters, a_slow_reading_hides_no_hang)
{
    only_in_full_suite();
    assert_hang_is_seen("FAKE_STALL=nvmlGpmSampleGet");
}

Test(counters, their_thread_keeps_no_process_alive)
{
    only_in_full_suite();
    struct outcome o =
        run((struct setup){.arguments = LIST("init", "kernel us=2500000", "launch", "devsync",
                                             "atexit do use c=0; launch", "end-main do sleep us=1"),
                           .variables = LIST(path_with_nvml(), "WARPLINT_COUNTERS=1")});
    assert_has(o.err, "whole device");
    assert_number(o.report, "launches", 2);
    cr_assert(json_is_true(at(o.report, "complete")));
}

Test(counters, a_forked_child_gets_its_own)
{
    only_in_full_suite();
    struct outcome o =
        run((struct setup){.arguments = LIST("init", "kernel us=1000000", "launch", "devsync",
                                             "fork do init; kernel us=2500000; launch; devsync"),
                           .variables = LIST(path_with_nvml(), "WARPLINT_COUNTERS=1")});
    assert_has(o.err, "whole device");
}

Test(counters, are_handed_over_without_a_race)
{
    only_in_full_suite();
    skip_without_thread_sanitizer();
    setenv("SHIM_UNDER_TEST", other_shim("thread"), 1);
    struct setup setup = {.program = "host-thread-sanitizer",
                          .arguments = LIST("init", "kernel us=3000000", "retain c=1 device=1",
                                            "use c=0; launch; sleep us=800000", "fork do sleep",
                                            "use c=1; launch; devsync"),
                          .variables = LIST(path_with_nvml(), "RANK=0")};
    struct outcome o = run(setup);
    assert_counts_agree(&o);
    cr_assert_gt(number_at(o.report, "time.gpus.1.counters.covered_ns"), 0);
}
