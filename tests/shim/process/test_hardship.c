/* Storms, starvation and odd surroundings. */
#include <stdlib.h>

#include "analysis/base/text.h"
#include "tests/support/harness.h"

#define STORM                                                                                \
    LIST("init", "kernel us=5", "stream s=1", "begin s=1; launch s=1; end s=1; instantiate", \
         "storm threads=8 n=3 seed=7 calls=2500; replay s=1", "kernel k=1 library=1 us=1",   \
         "borrow threads=4 n=20 device=1 do launch k=1 n=3; devsync",                        \
         "context c=1 n=10; instantiate; stream s=2 flags=0; launch s=2; launch; end-context c=1")

Test(hardship, a_random_storm_is_counted_as_the_driver_counts_it)
{
    struct outcome o = run_unharmed((struct setup){.arguments = STORM});
    assert_counts_agree(&o);
    cr_assert_gt(number_at(o.report, "launches"), 50000);
    cr_assert_gt(number_at(o.report, "refused_launches"), 0);
}

Test(hardship, the_storm_with_the_shim_under_address_and_undefined_sanitizers)
{
    setenv("SHIM_UNDER_TEST", other_shim("address"), 1);
    struct outcome o =
        run((struct setup){.program = "host-address-sanitizer",
                           .arguments = STORM,
                           .variables = LIST("ASAN_OPTIONS=verify_asan_link_order=0")});
    assert_counts_agree(&o);
    assert_lacks(o.err, "runtime error");
}

Test(hardship, the_storm_with_the_shim_under_thread_sanitizer)
{
    skip_without_thread_sanitizer();
    setenv("SHIM_UNDER_TEST", other_shim("thread"), 1);
    struct outcome o = run((struct setup){.program = "host-thread-sanitizer", .arguments = STORM});
    assert_counts_agree(&o);
}

Test(hardship, each_allocation_can_fail)
{
    struct setup setup = {
        .arguments =
            LIST("shell do echo '*:x' > rules", "init", "kernel name=_Z1kIfEvv us=50",
                 "stream s=1 flags=0", "begin s=1; launch s=1; end s=1; instantiate",
                 "launch s=1 block=8 n=7; launch; replay s=1; copy to=pageable", "launch grid=0"),
        .preload = ""};
    const char *expected = run(setup).out;
    setup.preload = "@ libfailing-malloc.so";
    int failed = 0;
    for (bool reached = true; reached; failed += reached) {
        char buffer[64];
        struct text which = TEXT_IN(buffer);
        text_addf(&which, "FAIL_ALLOCATION=%d", failed + 1);
        setup.variables = LIST(buffer, "WARPLINT_SUPPRESS=rules", "WARPLINT_LEVEL=launch");
        struct outcome o = run(setup);
        cr_assert_eq(o.status, 0, "%s: %s", buffer, o.err);
        cr_assert_str_eq(o.out, expected, "%s", buffer);
        reached = strstr(o.err, "an allocation failed");
    }
    cr_assert_gt(failed, 30);
}

Test(hardship, a_driver_that_calls_back_through_the_shim)
{
    struct text path = {0};
    struct text inner = {0};
    text_addf(&path, "LD_LIBRARY_PATH=%s", built("two-layer"));
    text_addf(&inner, "INNER_DRIVER=%s", built("two-layer/libcuda.so.1.1"));
    struct outcome o = run_unharmed(
        (struct setup){.arguments = LIST("init via=dlsym", "kernel", "launch n=5", "legacy-launch"),
                       .variables = LIST(path.data, inner.data)});
    assert_counts_agree(&o);
    assert_number(o.report, "launches", 6);
    text_free(&path);
    text_free(&inner);
}

Test(hardship, a_limit_on_file_size_stands_for_a_full_disk)
{
    struct outcome o = run((struct setup){
        .program = "/bin/sh",
        .arguments = LIST("-c", "ulimit -f 2; exec \"$0\" init 'kernel name=k% n=20; launch'",
                          built("host"))});
    cr_assert_eq(o.status, 0);
    assert_has(o.err, "File too large; carrying on without a report");
    cr_assert(!o.report || json_is_false(at(o.report, "complete")),
              "only an early one can have fitted");
}

Test(hardship, jobs_that_share_a_folder_keep_their_own_reports)
{
    struct outcome o = run((struct setup){
        .program = "/bin/sh",
        .arguments = LIST("-c", "for i in 1 2 3 4 5 6; do \"$0\" init kernel launch & done; wait",
                          built("host"))});
    cr_assert_eq(json_array_size(o.reports), 6);
}

Test(hardship, a_patcher_of_memory_functions_finds_the_real_ones)
{
    struct outcome o =
        run_unharmed((struct setup){.program = "loader-host", .arguments = LIST("as-a-patcher")});
    assert_has(o.out, "cuMemAlloc_v2: libcuda.so.1");
}

/* The newer look-up succeeds, and gives NULL. */
Test(hardship, a_call_that_an_old_driver_lacks_is_not_offered)
{
    assert_has(HOST_WITH("FAKE_LACKS=cuLaunchKernelEx", "init", "kernel", "ex").out,
               "ex: error 500");
}

Test(hardship, an_allocator_that_finds_the_next_one_with_dlsym)
{
    for (const char *const *order = LIST("@ liblazy-malloc.so", "liblazy-malloc.so @"); *order;
         order++) {
        struct outcome o = run_unharmed(
            (struct setup){.arguments = LIST("init", "kernel", "launch"), .preload = *order});
        assert_lacks(o.err, "cannot be preloaded");
        assert_counts_agree(&o);
    }
}
