/* Sampled timing, and the judgements that rest on it. */
#include "tests/support/scripts.h"

static double share_of(const struct outcome *o, const char *name)
{
    return json_number_value(at(element_with(o->report, "kernels", "name", name), "gpu_share"));
}

Test(timing, shares_follow_the_kernels_times)
{
    struct outcome o = HOST("init", "kernel k=1 name=a us=3000", "kernel k=2 name=b us=1000",
                            "launch k=1 n=50; launch k=2", "devsync");
    cr_assert_float_eq(share_of(&o, "a"), 0.75, 0.1);
    cr_assert_float_eq(share_of(&o, "b"), 0.25, 0.1);
}

Test(timing, few_launches_are_sampled)
{
    struct outcome o = HOST("init", "kernel", "launch n=800000", "devsync", "count-records");
    long samples = number_after(o.err, "stamps=") / 2;
    cr_assert(samples > 20 && samples < 200, "%ld", samples);
}

Test(timing, never_while_streams_may_share)
{
    assert_has(
        HOST("init", "kernel", "stream s=% n=16", "launch s=% n=16; launch s=%", "count-records")
            .err,
        "stamps=0");
}

Test(timing, dependent_launches_are_timed_too)
{
    struct outcome o = HOST("init", "kernel us=100", "ex dependent=1 n=500", "devsync");
    cr_assert_gt(number_at(o.report, "kernels.0.samples"), 0);
    cr_assert_eq(gap_count(&o, "untimed-launches"), 0);
}

Test(timing, a_graph_is_timed_whole_and_split_among_its_kernels)
{
    struct outcome o = HOST("init", "kernel k=1 name=a us=3000", "kernel k=2 name=b us=1000",
                            "stream s=1", "launch k=1 s=1 n=3; launch k=2 s=1", "devsync",
                            "begin s=1; launch k=1 s=1; launch k=2 s=1; end s=1; instantiate",
                            "replay s=1 n=50", "devsync");
    cr_assert_float_eq((double)number_at(o.report, "graphs.0.gpu_ns") / 1e6, 200, 20);
    cr_assert_float_eq((double)number_at(o.report, "kernels.0.graph_gpu_ns") / 1e6, 150, 20);
    cr_assert_float_eq(share_of(&o, "b"), 0.25, 0.05);
}

static struct outcome replays_of(const char *outside, const char *nodes, const char *other_work)
{
    return HOST("init", "kernel k=1 name=update us=2", "kernel k=2 name=work us=2000", "stream s=1",
                outside, "devsync", "begin s=1", nodes, "end s=1", other_work, "instantiate",
                "replay s=1 n=50", "devsync");
}

#define UPDATE "launch k=1 s=1 grid=1 block=1"

Test(timing, a_scalar_update_does_not_get_the_time_of_the_rest_of_its_graph)
{
    struct outcome o = replays_of("sync s=1", UPDATE "; launch k=2 s=1", "sync s=1");
    assert_severity(o, "sub-warp-block", "note");
    o = replays_of("sync s=1", UPDATE, "add-fill bytes=2000000");
    assert_severity(o, "sub-warp-block", "note");
    o = replays_of(UPDATE " n=5", UPDATE, "add-fill bytes=2000000");
    assert_severity(o, "sub-warp-block", "note");
    cr_assert_lt(number_at(o.report, "kernels.0.graph_gpu_ns"),
                 number_at(o.report, "graphs.0.gpu_ns") / 10);
}

Test(timing, the_only_untimed_kernel_of_a_graph_is_known_to_be_long)
{
    struct outcome o =
        replays_of("launch k=1 s=1 n=5", "launch k=2 s=1 grid=4; launch k=1 s=1", "sync s=1");
    assert_severity(o, "small-grid", "warning");
}

Test(timing, says_what_it_could_not_time)
{
    struct outcome o = HOST("init", "kernel k=1 name=nvjet_gemm us=200", "kernel k=2 name=b us=200",
                            "launch k=1 grid=4 n=10", "devsync", "stream s=% n=200",
                            "launch k=2 s=% n=200", "devsync");
    assert_has(o.err, "not checked: launches could not be timed");
    cr_assert_eq(gap_count(&o, "untimed-launches"), 200);
    assert_severity(o, "small-grid", "note");
    cr_assert_gt(number_at(o.report, "kernels.0.gpu_ns"), 0);
    cr_assert(json_is_null(at(o.report, "kernels.0.gpu_share")));
    struct outcome merged = CLI("report", "--format=json", o.folder);
    cr_assert(json_is_null(at(json_loads(merged.out, 0, NULL), "kernels.0.gpu_share")), "%s",
              merged.err);
}

Test(timing, a_pool_of_idle_streams_does_not_prevent_it_for_long)
{
    struct outcome o =
        HOST("init", "kernel us=100", "stream s=% n=32", "launch n=1000; sleep us=1000", "devsync");
    cr_assert_gt(number_at(o.report, "kernels.0.samples"), 0);
}

Test(timing, tells_a_scalar_from_a_vector_on_one_thread)
{
    struct outcome scalar = HOST("init", "kernel us=2", "launch grid=1 block=1 n=50", "devsync");
    assert_severity(scalar, "sub-warp-block", "note");
    struct outcome vector = HOST("init", "kernel us=5000", "launch grid=1 block=1 n=5", "devsync");
    assert_severity(vector, "sub-warp-block", "warning");
}

Test(timing, tells_a_harmless_small_grid_from_a_costly_one)
{
    struct outcome costly = HOST("init", "kernel us=50000", "devsync", "launch grid=4", "devsync");
    assert_severity(costly, "small-grid", "warning");
    struct outcome brief = HOST("init", "kernel us=3", "launch grid=4 n=50", "devsync");
    assert_severity(brief, "small-grid", "note");
    struct outcome minor = HOST("init", "kernel k=1 name=a us=100", "kernel k=2 name=b us=30000",
                                "launch k=1 grid=4 n=5; launch k=2", "devsync");
    assert_severity(minor, "small-grid", "note");
}

/* A launch's line in a recording ends with its packed grid and its sample's ticket. */
Test(timing, a_kernels_few_large_launches_get_more_than_their_share_of_samples)
{
    json_t *samples = script_json(
        "small=$(printf 'launch grid=100; %.0s' {1..7})\n"
        "WARPLINT_RECORD=1 record r host init 'kernel us=20' "
        "\"sleep us=1 n=2000; ${small}launch grid=20000; devsync\"\n"
        "awk '/^event launch/ && ++n > 512 && $NF { all++; large += $(NF - 1) % 65536 > 100 }"
        " END { print \"[\" large + 0 \",\" all + 0 \"]\" }' r/*.recording");
    long large = number_at(samples, "0");
    long all = number_at(samples, "1");
    cr_assert(large * 4 > all && large < all, "%ld of %ld", large, all);
}

Test(timing, a_plainly_bad_shape_warns_without_it)
{
    struct outcome o = HOST_WITH("WARPLINT_TIMING=0", "init", "kernel", "launch block=8");
    assert_severity(o, "sub-warp-block", "warning");
    cr_assert(json_is_null(at(o.report, "kernels.0.gpu_share")));
}

Test(timing, an_autotuners_trials_do_not_warn)
{
    struct outcome o = HOST("init", "kernel us=100 regs=168", "launch n=20; launch block=33",
                            "launch block=128 grid=396 n=100", "devsync");
    assert_lacks(o.err, "warning:");
}

/* A kernel's first launches are all sampled, and a sample may time another process's turn. */
Test(timing, a_few_long_samples_do_not_make_a_short_kernel_long)
{
#define STALLS(launch, count)                                                                    \
    "devsync", "retime us=20000", launch " n=" #count, "devsync", "retime us=2", launch " n=20", \
        "devsync"
    struct outcome o = HOST("init", "kernel us=2", "launch grid=1 block=1 n=2",
                            STALLS("launch grid=1 block=1", 1));
    assert_severity(o, "sub-warp-block", "note");
    o = HOST("init", "kernel us=2", "launch grid=1 block=1 n=2",
             STALLS("launch grid=1 block=1", 30));
    assert_severity(o, "sub-warp-block", "warning");
    o = HOST("init", "kernel name=nvjet_gemm us=2", "launch grid=4 n=2",
             STALLS("launch grid=4", 30));
    assert_severity(o, "small-grid", "note");
}

Test(timing, a_vendors_kernel_warns_only_where_the_caller_can_act)
{
    struct outcome starved =
        HOST("init", "kernel name=nvjet_gemm us=2000", "launch grid=4 n=10", "devsync");
    assert_has(starved.err, "cuBLAS chose this grid");
    struct outcome by_design =
        HOST("init", "kernel name=nvjet_gemm us=2000 regs=168", "launch n=10", "devsync");
    assert_severity(by_design, "low-occupancy", "note");
    struct outcome nccl =
        HOST("init", "kernel name=ncclDevKernel us=2000", "launch grid=4 n=10", "devsync");
    assert_severity(nccl, "small-grid", "note");
}

Test(timing, the_costliest_comes_first)
{
    struct outcome o =
        HOST("init", "kernel k=1 name=cheap us=500", "kernel k=2 name=dear us=9000",
             "launch k=1 block=8 n=8; launch k=1 block=8; launch k=2 block=8", "devsync");
    cr_assert_str_eq(string_at(o.report, "findings.0.kernel"), "dear");
}

Test(timing, says_so_when_nothing_was_timed)
{

    struct outcome few = HOST("init", "kernel", "stream s=% n=16", "launch s=% n=16", "devsync");
    cr_assert_eq(gap_count(&few, "untimed-launches"), 16);
    assert_has(few.err, "not checked: launches could not be timed");
}

/* XLA makes a stream for each step that is in flight. */
Test(timing, a_kernel_that_always_follows_a_new_stream_is_timed)
{
    struct outcome o = HOST("init", "kernel k=1 name=first us=200", "kernel k=2 name=second us=200",
                            "stream s=% n=10", "launch s=1 k=2; sync s=1; sleep us=100000",
                            "stream s=20 n=30; launch s=1 k=1; launch s=1 k=2; sync s=1");
    cr_assert_gt(number_at(element_with(o.report, "kernels", "name", "first"), "samples"), 3);
}

/*
 * While the first kernel runs, the samples of the 150 behind it fill the pool. The last of those
 * then uses up the extra samples that so much unexplained time brings.
 */
Test(timing, a_kernel_whose_turn_found_no_room_is_timed_soon_after)
{
    struct outcome o =
        HOST("init", "kernel k=1 name=long us=1000000", "kernel k=2 name=late", "launch k=1",
             "kernel k=3 name=k% n=150; launch k=3", "launch k=2 n=600", "devsync",
             "sleep us=50000", "launch k=3 n=40", "devsync", "launch k=2 n=17", "devsync");
    cr_assert_gt(number_at(element_with(o.report, "kernels", "name", "late"), "samples"), 0);
}
