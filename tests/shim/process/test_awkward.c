/* Programs that are within their rights, and hard on a preloaded library. */
#include "analysis/base/text.h"
#include "shim/track/threads.h"
#include "tests/support/harness.h"

#define LAUNCHING "init", "kernel us=1", "background n=2 do launch n=1000 grid=%"

Test(awkward, a_process_ends_with_its_last_thread)
{
    struct outcome o = HOST("init", "kernel", "atexit do use c=0; launch; launch",
                            "destructor do state do launch", "end-main do sleep us=700000; launch");
    assert_number(o.report, "launches", 4);
    cr_assert(json_is_true(at(o.report, "complete")));
}

/* Without the helper, the thread that exits would take every lock for itself. */
Test(awkward, a_signal_handler_calls_exit_from_within_the_shim)
{
    struct setup setup = {.arguments = LIST("exit-on-signal", "init",
                                            "setenv to=CUDA_DEVICE_MAX_CONNECTIONS=32", "kernel",
                                            "launch block=8", "launch grid=0", "_exit"),
                          .preload = "@ libfailing-malloc.so libtroubles.so"};
    int status = 5;
    int interrupted = 0;
    for (; status == 5; interrupted += status == 5) {
        char buffer[64];
        struct text which = TEXT_IN(buffer);
        text_addf(&which, "FAIL_ALLOCATION=%d", interrupted + 1);
        setup.variables = LIST(buffer, "INTERRUPT=1", "TROUBLE=no-threads");
        status = run(setup).status;
    }
    cr_assert_eq(status, 0);
    cr_assert_gt(interrupted, 15);
}

Test(awkward, the_helper_takes_no_signal_and_the_environment_is_unchanged)
{
    cr_assert_eq(
        HOST("init", "kernel", "launch grid=0", "take-blocked-signal", "surroundings").status, 0);
}

Test(awkward, no_call_becomes_a_cancellation_point)
{
    struct outcome o = HOST("rewrite path=code", "init",
                            "cancelled do kernel file=code; stream; launch block=8; devsync; "
                            "storm calls=20; unload");
    assert_has(o.out, "not cancelled");
}

Test(awkward, threads_that_are_cancelled_while_they_wait)
{
    struct outcome o = HOST("init", "kernel k=1 us=600000000", "kernel", "stream s=1",
                            "cancelled n=20 do launch k=1 s=1; sync s=1", "launch s=-1 threads=4");
    cr_assert_eq(occurrences(o.out, "not cancelled"), 0);
    assert_counts_agree(&o);
}

Test(awkward, storms_of_vfork_and_posix_spawn_beside_launches)
{
    struct outcome o = UNDER_SHIM(LAUNCHING, "spawn n=50 threads=2; spawn vfork=1");
    cr_assert_eq(o.status, 0);
    assert_lacks(o.out, "error");
    cr_assert_eq(json_array_size(o.reports), 1);
    cr_assert(json_is_true(at(o.report, "complete")));
}

Test(awkward, a_daemon_has_a_report_of_its_own)
{
    struct outcome o = UNDER_SHIM("init", "kernel", "launch", "fork do daemon do launch n=7",
                                  "await path=reports/*.json text=\"complete\":true");
    cr_assert_eq(json_array_size(o.reports), 2);
    assert_number(o.report, "launches", 7);
}

Test(awkward, a_child_exits_though_it_was_forked_during_a_walk_of_the_libraries)
{
    struct outcome o = HOST("background do walk-objects", "fork n=20 do sleep");
    cr_assert_str_eq(o.out, "");
}

Test(awkward, more_threads_than_the_table_holds_are_still_counted)
{
    struct outcome o = HOST("init", "kernel", "crowd size=1100 do launch s=-1 n=3");
    assert_counts_agree(&o);
    /* The main thread has a place too, since it loaded the kernel. */
    cr_assert_eq(gap_count(&o, "unanalysed-launches"), 3L * (1100 + 1 - MAX_THREADS));
}

Test(awkward, threads_that_come_and_go_do_not_fill_the_table)
{
    struct outcome o = HOST("init", "kernel", "crowd size=50 n=100 do launch s=-1");
    assert_counts_agree(&o);
    /* A thread's first launch is not timed, which is the only gap. */
    cr_assert_eq(gap_count(&o, "untimed-launches"), 5000);
    cr_assert_eq(gaps_in_calls(&o), 1);
}

/* The fake aborts on any use of an event that ended with its context. */
Test(awkward, threads_that_retain_and_release_the_primary_context)
{
    struct outcome o = HOST("init", "kernel library=1 us=1",
                            "borrow threads=2 n=200 pause=% device=1 do devsync; launch");
    assert_counts_agree(&o);
}

Test(awkward, one_device_is_reset_while_another_is_busy)
{
    struct outcome o = UNDER_SHIM("init", "kernel library=1 us=1", "stream s=% n=12",
                                  "background n=2 do launch n=12 s=%; sync s=%", "sleep us=20000",
                                  "retain c=1 device=1 n=200; stream s=20 flags=0; launch s=20 "
                                  "block=%; launch; reset device=1");
    cr_assert_eq(o.status, 0);
    assert_lacks(o.out, "error");
    cr_assert(json_is_true(at(o.report, "complete")));
}

Test(awkward, a_green_contexts_handle_is_reused_on_another_device)
{
    struct outcome o = HOST("init", "kernel library=1", "context c=1 device=0", "launch",
                            "end-context c=1 green=1", "context c=1 device=1", "launch");
    assert_number(o.report, "kernels.1.device", 1);
}

Test(awkward, a_modules_file_is_rewritten_while_it_is_loaded)
{
    struct outcome o = HOST("init", "rewrite path=code", "background do rewrite path=code",
                            "kernel file=code n=500; launch; unload");
    assert_counts_agree(&o);
}

Test(awkward, a_modules_file_is_read)
{
    struct outcome o = HOST("init", "rewrite path=code", "kernel file=code", "launch");
    assert_has(string_at(o.report, "kernels.0.image.copy"), ".ptx");
}

Test(awkward, traps_on_floating_point_errors)
{
    struct outcome o = HOST("trap-floats", "init", "kernel us=5", "launch grid=0", "launch block=0",
                            "launch block=8 n=20; devsync", "ex cluster=2; cooperative grid=99999",
                            "storm threads=4 calls=2500");
    if (strstr(o.out, "no traps"))
        SKIP("this processor has no floating-point traps");
    assert_counts_agree(&o);
}

Test(awkward, thread_local_storage_larger_than_a_stack)
{
    struct outcome o = run_unharmed(
        (struct setup){.arguments = LIST("init", "kernel name=_Z6gatherIfEvPT_", "launch block=8"),
                       .preload = "@ liblarge-storage.so"});
    assert_has(o.err, "gather<float>");
}

Test(awkward, a_process_that_may_start_no_thread)
{
    struct outcome o =
        run_unharmed((struct setup){.arguments = LIST("break-stderr", "init", "kernel",
                                                      "launch n=10000", "state do launch grid=0"),
                                    .variables = LIST("TROUBLE=no-threads"),
                                    .preload = "@ libtroubles.so"});
    assert_counts_agree(&o);
    cr_assert(json_is_true(at(o.report, "complete")));
}

Test(awkward, a_thread_that_jumps_out_of_a_wait_is_still_seen)
{
    struct outcome o = HOST("init", "kernel k=1 us=600000000", "kernel", "stream s=1",
                            "until-alarm do launch k=1 s=1; sync s=1", "launch n=5");
    assert_lacks(o.out, "error");
    assert_counts_agree(&o);
}

Test(awkward, a_thousand_busy_threads_are_all_counted_by_the_exit)
{
    only_in_full_suite();
    struct outcome o =
        UNDER_SHIM("init", "kernel", "crowd size=1000 do launch n=4000", "peak-memory");
    assert_counts_agree(&o);
    cr_assert(json_is_true(at(o.report, "complete")));
    assert_has(o.err, "4000000 launches");
    /* The rings bound what the exit has left to read. At full size, they alone take 160 MB. */
    cr_assert_lt(number_after(o.out, "peak_kib="), 100 << 10);
}

Test(awkward, a_forked_child_leaks_nothing_under_address_sanitizer)
{
    struct outcome o = run_unharmed((struct setup){
        .program = "host-address-sanitizer",
        .arguments = LIST("init", "kernel", "stream s=1", "launch s=1 block=8 n=20; sync s=1",
                          "fork do sleep", "fork do fork do sleep"),
        .variables = LIST("ASAN_OPTIONS=verify_asan_link_order=0", "WARPLINT_THRESHOLDS=share=3")});
    assert_lacks(o.err, "LeakSanitizer");
}

Test(awkward, a_child_never_inherits_a_lock_of_address_sanitizer)
{
    struct outcome o =
        run((struct setup){.program = "host-address-sanitizer",
                           .arguments = LIST("init", "kernel", "sleep us=50000",
                                             "fork-beside-allocation do launch block=8"),
                           .variables = LIST("ASAN_OPTIONS=verify_asan_link_order=0")});
    assert_has(o.out, "launches=1 ");
    assert_lacks(o.out, "error");
}
