/* Several GPUs, green contexts, and the streams that each context has. */
#include "tests/support/loops.h"

static void assert_all_timed(struct outcome o)
{
    size_t i;
    json_t *kernel;
    cr_assert_gt(json_array_size(at(o.report, "kernels")), 0);
    json_array_foreach (at(o.report, "kernels"), i, kernel)
        cr_assert_gt(json_integer_value(at(kernel, "samples")), 0, "kernel %zu:\n%s", i, o.err);
    cr_assert_eq(gap_count(&o, "untimed-launches"), 0);
}

Test(contexts, each_gpu_is_timed_by_its_own_streams)
{
    struct outcome o = HOST("init", "kernel us=1000", "each-gpu do stream s=% n=4",
                            "each-gpu n=4 do launch s=% n=4", "each-gpu do devsync");
    cr_assert_eq(json_array_size(at(o.report, "devices")), 8);
    assert_all_timed(o);
}

Test(contexts, a_crowded_gpu_alone_goes_untimed)
{
    struct outcome o = HOST("init", "kernel us=1000", "stream s=% n=16", "launch s=% n=16",
                            "each-gpu from=1 to=1 do launch n=20 then devsync", "devsync");
    cr_assert_eq(json_integer_value(at(o.report, "kernels.0.samples")), 0);
    cr_assert_gt(json_integer_value(at(o.report, "kernels.1.samples")), 0);
    cr_assert_eq(gap_count(&o, "untimed-launches"), 16);
}

Test(contexts, per_thread_streams_count_on_each_gpu)
{
    assert_all_timed(HOST("init", "kernel us=1000",
                          "next-gpu threads=8 do launch s=-1 n=8; sleep us=1000; devsync"));
    assert_has(HOST_WITH("CUDA_DEVICE_MAX_CONNECTIONS=1", "init", "kernel",
                         "each-gpu do launch s=-1 n=8", "count-records")
                   .err,
               "stamps=0");
}

Test(contexts, streams_end_with_their_context)
{
#define USE_MANY "stream s=% n=16", "sync s=% n=16"
#define TIMED_WORK "kernel us=1000", "launch n=8", "devsync"
    assert_all_timed(HOST("init", "context c=1", USE_MANY, "end-context c=1", "use", TIMED_WORK));
    assert_all_timed(HOST("init", USE_MANY, "reset", "retain", TIMED_WORK));
    assert_all_timed(HOST("init", USE_MANY, "release", "retain", TIMED_WORK));
}

Test(contexts, a_primary_context_can_end_with_a_green_one)
{
    assert_all_timed(HOST("init", TIMED_WORK, USE_MANY, "green c=1", "release",
                          "end-context c=1 green=1", "retain", "kernel name=later us=1000",
                          "launch n=8", "devsync"));
}

Test(contexts, short_lived_streams_are_timed)
{
    assert_all_timed(
        HOST("init", "kernel us=1000", "stream s=1 n=20; launch s=1; sync s=1; destroy s=1"));
}

Test(contexts, destroyed_streams_are_not_in_use)
{
    assert_all_timed(HOST("init", "stream s=% n=32", "sync s=% n=16; destroy s=%", TIMED_WORK));
}

Test(contexts, a_green_context_is_judged_by_its_own_sms)
{
    struct outcome o = HOST("init", "kernel us=5000", "green c=1 sms=16", "use c=1",
                            "launch grid=16 block=1024 n=5", "devsync");
    assert_severity(o, "small-grid", "none");
    cr_assert_eq(gaps_in_calls(&o), 0, "%s", o.err);
    struct outcome small = HOST("init", "kernel us=5000", "green c=1 sms=16", "use c=1",
                                "launch grid=4 n=5", "devsync");
    assert_has(small.err, "12 of 16 SMs idle");
}

Test(contexts, a_green_stream_is_judged_and_timed_from_another_context)
{
    struct outcome o = HOST("init", "kernel us=5000", "green c=1 sms=16", "stream s=1 green=1",
                            "launch s=1 grid=16 block=1024 n=5", "sync s=1");
    assert_severity(o, "small-grid", "none");
    cr_assert_eq(gaps_in_calls(&o), 0, "%s", o.err);
    assert_all_timed(o);
}

Test(contexts, a_graphs_node_is_judged_by_the_green_context_that_captured_it)
{
    struct outcome o =
        HOST("init", "kernel", "green c=1 sms=16", "stream s=1 green=1", "begin s=1",
             "launch s=1 grid=16 block=1024", "end s=1", "instantiate", "replay s=1");
    assert_number(o.report, "graph_kernels", 1);
    assert_severity(o, "small-grid", "none");
}

Test(contexts, the_whole_gpu_keeps_its_sms_beside_a_green_context)
{
    struct outcome o = HOST("init", "kernel us=5000", "green c=1 sms=16", "use c=1",
                            "launch grid=16 block=1024 n=5", "devsync", "use c=0",
                            "launch grid=16 block=1024 n=5", "devsync");
    assert_has(o.err, "116 of 132 SMs idle");
    assert_number(finding_of(&o, "small-grid"), "count", 5);
}

Test(contexts, a_green_context_of_unknown_size_is_a_gap)
{
    struct outcome o = HOST_WITH("FAKE_FAIL=cuCtxGetDevResource", "init", "kernel", "green c=1",
                                 "use c=1", "launch");
    cr_assert_eq(gap_count(&o, "green-contexts"), 1);
    struct outcome plain = HOST_WITH("FAKE_FAIL=cuCtxGetDevResource", "init", "kernel", "launch");
    cr_assert_eq(gap_count(&plain, "green-contexts"), 0);
}

Test(contexts, green_contexts_share_their_gpus_connections)
{
    struct outcome o = HOST("init", "kernel", "green c=% n=9", "stream s=% green=% n=9",
                            "launch s=% n=9; launch s=%", "count-records");
    assert_has(o.err, "stamps=0");
    cr_assert_gt(gap_count(&o, "green-connections"), 0);
    cr_assert_eq(gap_count(&o, "untimed-launches"), 18);
}
