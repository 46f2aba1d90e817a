/* A stamped copy of a graph runs in its place. The fake driver's digest covers what each one ran.
 */
#include "analysis/base/text.h"
#include "tests/support/harness.h"

#define GRAPH                                                                                   \
    "init", "kernel k=1 name=a us=100", "kernel k=2 name=b us=300", "stream s=1", "stream s=2", \
        "begin s=1; launch s=1 k=1; launch s=1 k=2; end s=1"
#define REPLAYS "sleep us=1 n=400; replay s=1; sync s=1"
#define STAMPED(...) HOST(GRAPH, __VA_ARGS__, "count-records")

static long graph_ns_of(const struct outcome *o, const char *name)
{
    return json_integer_value(at(element_with(o->report, "kernels", "name", name), "graph_gpu_ns"));
}

Test(graph_stamps, give_each_kernel_its_own_time)
{
    struct outcome o = STAMPED("instantiate", REPLAYS);
    assert_lacks(o.err, "stamped_launches=0");
    assert_number(o.report, "graph_kernels", 800);
    cr_assert_float_eq((double)graph_ns_of(&o, "b") / (double)graph_ns_of(&o, "a"), 3, 0.05);
    cr_assert_eq(gap_count(&o, "whole-graphs"), 0);
}

Test(graph_stamps, without_them_a_graph_is_timed_whole_and_says_so)
{
    struct outcome o =
        HOST_WITH("WARPLINT_GRAPH_STAMPS=0", GRAPH, "instantiate", REPLAYS, "count-records");
    assert_has(o.err, "clones=0 stamped_launches=0");
    cr_assert_eq(graph_ns_of(&o, "a") + graph_ns_of(&o, "b"), 0);
    cr_assert_gt(gap_count(&o, "whole-graphs"), 0);
    assert_has(string_at(o.report, "operators.0.name"), "timed whole");
    o = HOST_WITH("WARPLINT_GRAPH_STAMPS=0", GRAPH, "instantiate", REPLAYS, "end-graph");
    cr_assert_eq(gap_count(&o, "whole-graphs"), 1);
}

Test(graph_stamps, a_copy_never_runs_after_a_change_of_the_executable_graph)
{
    only_in_full_suite();
    const char *const changes[] = {
        "set-node node=1 k=1 block=64", "enable on=0",
        "begin s=1; launch s=1 k=2; launch s=1 k=2; end s=1 g=1; update from=1"};
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        struct outcome early = STAMPED("instantiate", changes[i], REPLAYS);
        assert_has(early.err, "stamped_launches=0");
        struct outcome late = STAMPED("instantiate", REPLAYS, changes[i], REPLAYS, REPLAYS);
        assert_lacks(late.err, "stamped_launches=0");
    }
}

/* As in JAX, whose buffers move in every step. */
Test(graph_stamps, a_copy_follows_new_arguments_for_a_few_readings)
{
    struct outcome o = STAMPED(
        "instantiate", "sleep us=1 n=400; set-node node=1 k=2; replay s=1; set-node k=1; sync s=1");
    assert_has(o.err, "stamped_launches=4");
    cr_assert_float_eq((double)graph_ns_of(&o, "b") / (double)graph_ns_of(&o, "a"), 3, 0.05);
}

Test(graph_stamps, a_copy_that_cannot_follow_an_update_never_runs)
{
    struct outcome o = run_unharmed((struct setup){
        .arguments = LIST(GRAPH, "instantiate", "set-node node=1 k=2", REPLAYS, "count-records"),
        .variables = LIST("FAKE_FAIL=cuGraphAddEventRecordNode")});
    assert_has(o.err, "stamped_launches=0");
}

Test(graph_stamps, a_later_change_of_the_source_graph_is_not_in_the_copy)
{
    struct outcome o = STAMPED("instantiate", "set-node source=1 node=1 k=1", "drop", REPLAYS);
    assert_lacks(o.err, "stamped_launches=0");
}

Test(graph_stamps, the_only_kernel_of_a_child_graph_has_its_time)
{
    struct outcome o = STAMPED("kernel k=3 name=c us=200", "begin s=1; launch s=1 k=3; end s=1 g=1",
                               "adopt child=1", "instantiate", REPLAYS);
    cr_assert_float_eq((double)graph_ns_of(&o, "c") / (double)graph_ns_of(&o, "a"), 2, 0.05);
}

Test(graph_stamps, a_graph_that_changes_its_stream_each_time_is_not_replaced)
{
    struct outcome o = STAMPED("instantiate", "sleep us=1 n=200; replay s=1; replay s=2; devsync");
    assert_has(o.err, "stamped_launches=0");
}

Test(graph_stamps, the_copy_ends_with_the_graph)
{
    struct outcome kept = STAMPED("instantiate", "replay s=1");
    struct outcome ended = STAMPED("instantiate", "replay s=1", "end-graph");
    assert_has(kept.err, "clones=1 ");
    assert_has(ended.err, "clones=0 ");
}

Test(graph_stamps, only_so_many_copies_are_kept)
{
    assert_has(STAMPED("instantiate n=300").err, "clones=128 ");
}

Test(graph_stamps, the_original_runs_if_the_driver_refuses_any_step)
{
    const char *const failures[] = {"FAKE_FAIL=cuGraphClone",
                                    "FAKE_FAIL=cuGraphNodeFindInClone",
                                    "FAKE_FAIL=cuGraphGetEdges_v2",
                                    "FAKE_FAIL=cuGraphRemoveDependencies_v2",
                                    "FAKE_FAIL=cuGraphAddEventRecordNode",
                                    "FAKE_FAIL=cuGraphAddDependencies_v2",
                                    "FAKE_FAIL=cuEventCreate"};
    for (size_t i = 0; i < COUNT_OF(failures); i++) {
        struct outcome o = run_unharmed((struct setup){
            .arguments = LIST(GRAPH, "instantiate", REPLAYS, "end-graph", "count-records"),
            .variables = LIST(failures[i])});
        assert_has(o.err, "clones=0 stamped_launches=0");
        assert_number(o.report, "graph_kernels", 800);
    }
}
