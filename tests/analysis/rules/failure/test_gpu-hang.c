#include "tests/support/scripts.h"

#define RULE "gpu-hang"
#define IMPATIENT "WARPLINT_THRESHOLDS=hang-seconds=1"

Test(gpu_hang, is_logged_once_with_the_waiting_thread_and_so_is_its_end)
{
    struct outcome o = run((struct setup){
        .arguments = LIST("init", "kernel k=1 name=quick", "kernel k=2 name=spin us=3000000",
                          "launch k=1", "devsync", "launch k=2", "devsync"),
        .variables = LIST(IMPATIENT)});
    cr_assert_eq(occurrences(o.err, "warning: gpu-hang: spin <<<"), 1, "%s", o.err);
    cr_assert_eq(json_array_size(at(finding_of(&o, RULE), "suspects")), 1);
    assert_has(o.err, " is waiting in cuCtxSynchronize, in host\n");
    cr_assert_eq(occurrences(o.err, "gpu-hang has ended: the stream went on after"), 1, "%s",
                 o.err);
}

Test(gpu_hang, a_long_queue_that_moves_is_no_hang)
{
    struct outcome o =
        run((struct setup){.arguments = LIST("init", "kernel us=100000", "launch n=25", "devsync"),
                           .variables = LIST(IMPATIENT)});
    assert_lacks(o.err, RULE);
}

Test(gpu_hang, a_suppressed_persistent_kernel_hides_no_other_hang)
{
    only_in_full_suite();
    struct outcome o =
        script("echo 'gpu-hang:server' >s; export " IMPATIENT " WARPLINT_SUPPRESS=s\n"
               "warplint run -- host init 'kernel k=1 name=server us=900000000' 'kernel k=2 "
               "name=spin us=900000000' "
               "'stream s=% n=2' 'launch k=1 s=1' 'sleep us=900000' 'launch k=2 s=2' 'sleep "
               "us=2500000' 2>&1");
    assert_has(o.out, "gpu-hang: spin");
    assert_lacks(o.out, "gpu-hang: server");
}

Test(gpu_hang, the_rank_that_skipped_a_collective_is_named)
{
    struct outcome o = script(
        "export " IMPATIENT "\n"
        "start=(init 'kernel k=1 name=ncclDevKernel_AllReduce' 'launch k=1 n=5' devsync\n"
        "  'kernel k=2 name=ncclDevKernel_AllGather us=900000000')\n"
        "for rank in 0 1 3; do RANK=$rank record r host \"${start[@]}\" 'launch k=2' 'sleep "
        "us=2500000' & done\n"
        "RANK=2 record r host \"${start[@]}\" 'copy to=pageable'; wait\n"
        "warplint report r --format json >merged.json; COLUMNS=300 warplint report merged.json");
    assert_status(o, 0);
    assert_has(o.out, "in ranks 0-1,3");
    cr_assert_eq(occurrences(o.out, "never arrived"), 1, "%s", o.out);
    assert_has(o.out, "rank 2 never arrived: it has launched 5 collectives, against 6 here");
    assert_has(o.out, "last seen");
}

static struct outcome with_launch_held(const char *how, const char *kernel)
{
    return run((struct setup){
        .arguments = LIST("init", kernel, "launch n=99", "sleep us=20000", "launch n=2"),
        .variables = LIST(IMPATIENT, how)});
}

Test(gpu_hang, a_launch_that_the_driver_holds_is_no_hang_and_no_busy_gpu)
{
    struct outcome o = with_launch_held("FAKE_HOLD=sleep", "kernel us=1000");
    assert_lacks(o.err, RULE);
    cr_assert_lt(number_at(o.report, "time.busy_ns"), 1500000000);
}

Test(gpu_hang, a_launch_that_spins_at_a_full_queue_is_behind_one)
{
    assert_has(with_launch_held("FAKE_HOLD=spin", "kernel us=900000000").err, "gpu-hang: work");
}

Test(gpu_hang, names_no_kernel_while_several_are_suspects)
{
    struct outcome o = run((struct setup){
        .arguments = LIST("init", "kernel k=1 name=quick us=50", "kernel k=2 name=spin us=2500000",
                          "launch k=1 n=200", "launch k=2", "launch k=1", "devsync"),
        .variables = LIST(IMPATIENT)});
    cr_assert_null(at(finding_of(&o, RULE), "kernel"), "%s", o.err);
    cr_assert(element_with(finding_of(&o, RULE), "suspects", "kernel", "spin"));
}
