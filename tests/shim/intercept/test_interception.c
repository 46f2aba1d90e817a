/* Every way of reaching the driver is seen, and each launch is counted once. */
#include <stdlib.h>
#include <unistd.h>

#include "analysis/base/text.h"
#include "tests/support/harness.h"

static void assert_sees_every_form(const char *program, const char *init)
{
    struct outcome o = run_unharmed((struct setup){
        .program = program,
        .arguments = LIST(init, "kernel k=1 name=function", "kernel k=2 name=kernel library=1",
                          "launch k=1 n=3", "launch k=2 n=4", "ex k=1", "ex k=2 cluster=2",
                          "cooperative k=1 grid=132")});
    assert_has(o.out, "launches=10 ");
    assert_number(o.report, "launches", 10);
    assert_number(element_with(o.report, "kernels", "name", "function"), "launches", 5);
    assert_number(element_with(o.report, "kernels", "name", "kernel"), "launches", 5);
    cr_assert_eq(gaps_in_calls(&o), 0);
    cr_assert(json_is_true(at(o.report, "complete")));
}

Test(interception, under_a_profiler_that_poses_as_the_driver)
{
    const char *const preloads[] = {"@ libprofiler.so", "libprofiler.so @"};
    const char *const inits[] = {"init via=proc", "init via=dlsym"};
    for (size_t i = 0; i < 4; i++) {
        struct outcome o = run_unharmed((struct setup){
            .program = "host",
            .arguments = LIST(inits[i % 2], "kernel us=100", "launch n=5", "devsync"),
            .preload = preloads[i / 2]});
        assert_number(o.report, "launches", 5);
        assert_number(o.report, "kernels.0.samples", 0);
        cr_assert_eq(occurrences(o.err, "not checked"), 1);
        cr_assert_eq(gap_count(&o, "idle-time"), 1);
    }
}

Test(interception, linked)
{
    assert_sees_every_form("host-linked", "init via=link");
}

Test(interception, dlsym_of_a_handle)
{
    assert_sees_every_form("host", "init via=dlsym");
}

Test(interception, dlsym_default)
{
    assert_sees_every_form("host", "init via=default");
}

Test(interception, proc_address)
{
    assert_sees_every_form("host", "init via=proc");
}

Test(interception, per_thread_forms)
{
    assert_sees_every_form("host", "init via=ptsz");
}

static void assert_runtime_resolves_through_shim(const char *program)
{
    if (access(built(program), X_OK) != 0)
        SKIP("%s was not built: there is no CUDA 12 runtime in .deps", program);
    struct outcome o = run_unharmed((struct setup){.program = program});
    cr_assert_eq(o.status, 0);
    assert_number(o.report, "launches", 1);
    cr_assert(finding_of(&o, "sub-warp-block"));
}

Test(interception, real_static_runtime)
{
    assert_runtime_resolves_through_shim("runtime-static");
}

Test(interception, real_shared_runtime)
{
    assert_runtime_resolves_through_shim("runtime-shared");
}

Test(interception, real_static_runtime_12)
{
    assert_runtime_resolves_through_shim("runtime-12-static");
}

Test(interception, real_shared_runtime_12)
{
    assert_runtime_resolves_through_shim("runtime-12-shared");
}

Test(interception, each_library_reaches_its_own_runtime_and_is_labelled)
{
    struct outcome o =
        run_unharmed((struct setup){.program = "loader-host", .arguments = LIST("runtimes")});
    assert_has(o.out, "libuses-12a.so: 121\nlibuses-13.so: 13\nlibuses-12b.so: 122\n");
    assert_number(o.report, "launches", 6);
    cr_assert_str_eq(string_at(o.report, "kernels.1.site.call"), "cudaDeviceSynchronize");
    assert_has(string_at(o.report, "kernels.1.site.library"), "libuses-13.so");
}

Test(interception, a_labelled_launch_arrives_whole_and_its_label_does_not_linger)
{
    const char *shims[] = {built("../libwarplint.so"), other_shim("O0")};
    for (size_t i = 0; i < sizeof(shims) / sizeof(*shims); i++) {
        setenv("SHIM_UNDER_TEST", shims[i], 1);
        struct outcome o = run_unharmed((struct setup){
            .program = "loader-host", .arguments = LIST("launch_both_ways", "libuses-13.so")});
        json_t *labelled = element_with(o.report, "kernels", "name", "labelled");
        cr_assert_str_eq(string_at(labelled, "site.call"), "cudaLaunchKernel");
        assert_has(string_at(labelled, "site.library"), "libuses-13.so");
        cr_assert_str_eq(
            string_at(element_with(o.report, "kernels", "name", "direct"), "site.call"),
            "cuLaunchKernel");
    }
}

static long launches_on(const struct outcome *o, const char *kind, long *streams)
{
    long total = 0;
    size_t i;
    json_t *stream;
    *streams = 0;
    json_array_foreach (at(o->report, "streams"), i, stream) {
        bool wanted = strcmp(string_at(stream, "kind"), kind) == 0;
        total += wanted ? number_at(stream, "launches") : 0;
        *streams += wanted;
    }
    return total;
}

Test(interception, default_stream_handles_in_both_forms_on_two_threads)
{
    const char *each = "launch s=0 threads=2; launch s=-1; launch s=-1; launch s=-2";
    long streams;
    struct outcome legacy = HOST("init via=proc", "kernel", each);
    cr_assert_eq(launches_on(&legacy, "legacy", &streams), 4);
    cr_assert_eq(streams, 1);
    cr_assert_eq(launches_on(&legacy, "per-thread", &streams), 4);
    cr_assert_eq(streams, 2);
    struct outcome own = HOST("init via=ptsz", "kernel", each);
    cr_assert_eq(launches_on(&own, "legacy", &streams), 2);
    cr_assert_eq(launches_on(&own, "per-thread", &streams), 6);
    cr_assert_eq(streams, 2);
}

Test(interception, a_storm_on_many_threads_is_counted_exactly)
{
    struct outcome o = HOST("init", "kernel", "launch threads=16 n=20000 grid=%");
    assert_number(o.report, "launches", 320000);
    assert_number(o.report, "kernels.0.launches", 320000);
    assert_number(o.report, "kernels.0.configurations.0.max_blocks", 20000);
}

Test(interception, each_device_is_judged_by_its_own_size)
{
    struct outcome o =
        HOST("init", "kernel k=1 name=a library=1", "launch k=1 grid=66 block=1024",
             "retain c=1 device=1", "kernel k=2 name=b", "launch k=2 grid=66 block=1024");
    cr_assert_eq(json_array_size(at(o.report, "findings")), 1);
    cr_assert_str_eq(string_at(finding_of(&o, "small-grid"), "kernel"), "a");
    assert_number(o.report, "devices.1.sm_count", 66);
}

/* A library's kernel has one handle in every context, and nothing else is done in the second. */
Test(interception, a_warm_kernel_in_a_second_context)
{
    const char *const seconds[] = {"context c=1 device=1", "retain c=1 device=1"};
    for (size_t i = 0; i < COUNT_OF(seconds); i++) {
        struct outcome o = HOST_WITH("WARPLINT_TIMING=0", "init", "kernel library=1", "launch n=10",
                                     seconds[i], "launch n=3", "use c=0", "launch n=2");
        assert_number(o.report, "kernels.0.launches", 12);
        assert_number(o.report, "kernels.1.launches", 3);
        assert_number(o.report, "kernels.1.device", 1);
    }
}

Test(interception, a_stream_decides_the_context_of_its_launch)
{
    struct outcome o = HOST("init", "kernel library=1", "context c=1 device=1", "stream s=1",
                            "use c=0", "launch s=1");
    assert_number(o.report, "kernels.0.device", 1);
    assert_number(o.report, "streams.0.device", 1);
}

Test(interception, a_captured_launch_is_analysed_but_not_counted)
{
    struct outcome o =
        HOST("init", "kernel library=1", "stream s=1", "stream s=2", "begin s=1",
             "launch s=1 block=8 n=3", "launch s=2 threads=2 n=3000", "end s=1", "launch s=1");
    assert_has(o.out, "lost_captures=0");
    assert_number(o.report, "launches", 6001);
    assert_number(o.report, "captured_launches", 3);
    cr_assert(finding_of(&o, "sub-warp-block"));
}

Test(interception, a_capture_on_the_per_thread_stream)
{
    struct outcome o = HOST("init via=ptsz", "kernel", "begin", "launch n=2", "end", "launch");
    assert_number(o.report, "launches", 1);
    assert_number(o.report, "captured_launches", 2);
}

Test(interception, a_legacy_launch_is_counted_and_reported_as_unanalysed)
{
    struct outcome o = HOST("init", "kernel", "legacy-launch");
    assert_number(o.report, "launches", 1);
    cr_assert_eq(gap_count(&o, "unanalysed-launches"), 1);
    assert_has(o.err, "not checked");
}

Test(interception, waits_are_counted_with_their_time)
{
    struct outcome o = HOST("init", "kernel us=200000", "stream s=1", "launch s=1", "record s=1",
                            "sync s=1", "evsync n=2", "devsync n=2", "devsync c=0");
    assert_number(o.report, "syncs.stream.count", 1);
    assert_number(o.report, "syncs.event.count", 2);
    assert_number(o.report, "syncs.device.count", 3);
    long blocked = number_at(o.report, "syncs.stream.blocked_ns");
    cr_assert(blocked > 1000000 && blocked < number_at(o.report, "process.elapsed_ns"), "%ld",
              blocked);
    assert_number(o.report, "streams.0.blocked_ns", blocked);
}

Test(lifetimes, a_reused_function_handle_is_not_stale)
{
    for (int library = 0; library < 2; library++) {
        struct outcome o =
            HOST("init", library ? "kernel name=a library=1" : "kernel name=a", "launch", "unload",
                 library ? "kernel name=b regs=64 library=1" : "kernel name=b regs=64",
                 "launch n=2", "unload");
        assert_number(element_with(o.report, "kernels", "name", "a"), "launches", 1);
        assert_number(element_with(o.report, "kernels", "name", "b"), "launches", 2);
        assert_number(element_with(o.report, "kernels", "name", "b"), "registers", 64);
    }
}

Test(lifetimes, a_kernel_that_is_loaded_again_keeps_its_row)
{
    struct outcome o = HOST("init", "kernel n=500; launch block=8; unload");
    cr_assert_eq(json_array_size(at(o.report, "kernels")), 1);
    assert_number(finding_of(&o, "sub-warp-block"), "count", 500);
}

Test(lifetimes, a_reused_stream_handle_is_a_new_stream)
{
    struct outcome o =
        HOST("init", "kernel library=1", "stream s=1 flags=0", "launch s=1", "destroy s=1",
             "retain c=1 device=1", "stream s=1 priority=-2", "launch s=1 n=2");
    json_t *second = element_with(o.report, "streams", "kind", "non-blocking");
    assert_number(element_with(o.report, "streams", "kind", "blocking"), "launches", 1);
    assert_number(second, "launches", 2);
    assert_number(second, "priority", -2);
    assert_number(second, "device", 1);
}

Test(lifetimes, a_reused_context_handle_is_a_new_context)
{
    struct outcome o = HOST("init", "kernel library=1", "context c=1 device=0", "launch",
                            "end-context c=1", "context c=1 device=1", "launch n=2");
    assert_number(o.report, "kernels.1.device", 1);
    assert_number(o.report, "kernels.1.launches", 2);
}

Test(lifetimes, only_a_reset_or_the_last_release_ends_the_primary_context)
{
    struct outcome kept = HOST("init", "kernel", "launch", "retain", "release", "launch");
    cr_assert_eq(json_array_size(at(kept.report, "streams")), 1);
    struct outcome released =
        HOST("init", "kernel library=1", "launch", "release", "retain", "launch");
    cr_assert_eq(json_array_size(at(released.report, "streams")), 2);
    struct outcome reset = HOST("init", "kernel library=1", "launch", "reset", "retain", "launch");
    cr_assert_eq(json_array_size(at(reset.report, "streams")), 2);
}

Test(lifetimes, a_new_carveout_changes_the_occupancy)
{
    struct outcome o = HOST("init", "kernel library=1", "launch shared=20000", "set carveout=25",
                            "launch shared=20000", "ex shared=20000 carveout=0");
    assert_number(o.report, "kernels.0.configurations.2.blocks_per_sm", 8);
    assert_number(o.report, "kernels.0.configurations.1.blocks_per_sm", 3);
    assert_number(o.report, "kernels.0.configurations.1.modelled_blocks_per_sm", 3);
    assert_number(o.report, "kernels.0.configurations.0.blocks_per_sm", 1);
}

/* Both kernels change in the same way at once, and the two changes must not cancel out. */
Test(lifetimes, carveouts_that_alternate_are_told_apart_and_described_once)
{
    struct outcome o =
        HOST("init", "kernel k=1 name=a", "kernel k=2 name=b",
             "set k=1 carveout=25 n=100; set k=2 carveout=25; launch k=1 shared=20000; "
             "set k=1 carveout=0; set k=2 carveout=0; launch k=1 shared=20000; "
             "launch k=1 shared=20000",
             "count-records");
    assert_number(o.report, "kernels.0.configurations.0.blocks_per_sm", 1);
    assert_number(o.report, "kernels.0.configurations.0.launches", 200);
    assert_number(o.report, "kernels.0.configurations.1.blocks_per_sm", 3);
    assert_number(o.report, "kernels.0.configurations.1.launches", 100);
    assert_has(o.err, "names_asked=2\n");
}

Test(lifetimes, ended_streams_fold_into_one_row)
{
    struct outcome o = HOST("init", "kernel", "stream s=1 n=1000; launch s=1; destroy s=1");
    cr_assert_eq(json_array_size(at(o.report, "streams")), 257);
    assert_number(element_with(o.report, "streams", "kind", "other"), "launches", 1000 - 256);
}

Test(lifetimes, kernels_past_the_table_fold_into_one_row)
{
    only_in_full_suite();
    struct outcome o = HOST("init", "kernel name=k% n=17000; launch; unload");
    assert_number(o.report, "launches", 17000);
    assert_number(element_with(o.report, "kernels", "name", "(other)"), "launches", 17000 - 16384);
    assert_has(o.err, "not checked");
}
