/* Graphs: their nodes are linted, and each replay is counted. */
#include "analysis/base/text.h"
#include "tests/support/harness.h"

#define TWO_NODES                                                             \
    "init", "kernel k=1 name=a", "kernel k=2 name=b library=1", "stream s=1", \
        "begin s=1; launch s=1 k=1; launch s=1 k=2; end s=1"

static long graph_runs(const struct outcome *o, const char *name)
{
    return number_at(element_with(o->report, "kernels", "name", name), "graph_launches");
}

Test(graphs, replays_are_counted_apart_from_launches)
{
    struct outcome o =
        HOST(TWO_NODES, "instantiate", "replay n=1000", "end-graph", "instantiate", "replay");
    assert_has(o.out, "graph_kernels=2002 ");
    assert_number(o.report, "graph_kernels", 2002);
    assert_number(o.report, "launches", 0);
    cr_assert_eq(graph_runs(&o, "b"), 1001);
    cr_assert_eq(gaps_in_calls(&o), 0);
}

Test(graphs, children_are_included)
{
    struct outcome o = HOST(TWO_NODES, "begin s=1; launch s=1 k=1 block=8; end s=1 g=1",
                            "adopt child=1", "instantiate", "replay n=10");
    assert_has(o.out, "graph_kernels=30 ");
    cr_assert_eq(graph_runs(&o, "a"), 20);
    assert_number(finding_of(&o, "sub-warp-block"), "count", 11);
}

Test(graphs, an_update_counts_from_then_on_and_is_linted)
{
    struct outcome o = HOST(TWO_NODES, "kernel k=3 name=c", "instantiate", "replay n=3",
                            "set-node node=1 k=3 block=8", "replay n=5",
                            "begin s=1; launch s=1 k=2; launch s=1 k=2; end s=1 g=1",
                            "update from=1", "replay n=7");
    cr_assert_eq(graph_runs(&o, "a"), 8);
    cr_assert_eq(graph_runs(&o, "b"), 3 + 14);
    cr_assert_eq(graph_runs(&o, "c"), 5);
    cr_assert_str_eq(string_at(finding_of(&o, "sub-warp-block"), "kernel"), "c");
}

#define STEP(first, second) \
    "begin s=1; launch s=1 k=" first "; launch s=1 k=" second "; end s=1 g=1"
#define UPDATE "; update from=1; replay"

/* Twenty steps are enough for their launches to take the warm path. */
Test(graphs, a_step_that_is_captured_anew_counts_as_what_it_launches)
{
    struct outcome o =
        HOST(TWO_NODES, "instantiate", "sleep us=1 n=20; " STEP("1", "2") UPDATE,
             STEP("2", "2") UPDATE, STEP("1", "2") UPDATE, STEP("1", "2 grid=7") UPDATE);
    cr_assert_eq(graph_runs(&o, "a"), 22);
    cr_assert_eq(graph_runs(&o, "b"), 24);
    assert_number(o.report, "launches", 0);
    assert_number(o.report, "captured_launches", 48);
    assert_number(finding_of(&o, "small-grid"), "count", 2);
}

Test(graphs, a_node_that_changes_between_equal_captures_is_seen)
{
    struct outcome edited = HOST(TWO_NODES, "instantiate", STEP("1", "2") UPDATE, STEP("1", "2"),
                                 "set-node source=1 g=1 node=1 k=1" UPDATE);
    cr_assert_eq(graph_runs(&edited, "a"), 3);
    struct outcome restored = HOST(TWO_NODES, "instantiate", STEP("1", "2") UPDATE,
                                   "set-node node=1 k=1", STEP("1", "2") UPDATE);
    cr_assert_eq(graph_runs(&restored, "a"), 2);
}

#define REBUILD(launches) "begin s=1; " launches "; end s=1; end-graph; instantiate; replay"
#define A_AND_B "launch s=1 k=1; launch s=1 k=2"

Test(graphs, a_step_that_is_instantiated_anew_counts_as_what_it_launches)
{
    struct outcome o = HOST(TWO_NODES, "instantiate", "sleep us=1 n=20; " REBUILD(A_AND_B),
                            REBUILD("launch s=1 k=2; launch s=1 k=2"), REBUILD(A_AND_B),
                            REBUILD(A_AND_B " grid=7"));
    cr_assert_eq(graph_runs(&o, "a"), 22);
    cr_assert_eq(graph_runs(&o, "b"), 24);
    assert_number(finding_of(&o, "small-grid"), "count", 2);
    cr_assert_eq(gaps_in_calls(&o), 0);
}

Test(graphs, a_graph_that_is_made_again_keeps_no_change_of_the_last_and_takes_its_own)
{
    struct outcome restored =
        HOST(TWO_NODES, "instantiate", "set-node node=1 k=1", REBUILD(A_AND_B));
    cr_assert_eq(graph_runs(&restored, "a"), 1);
    struct outcome changed = HOST(TWO_NODES, "instantiate", "enable on=0", REBUILD(A_AND_B),
                                  "set-node node=1 k=1", "replay");
    cr_assert_eq(graph_runs(&changed, "a"), 3);
    cr_assert_eq(graph_runs(&changed, "b"), 1);
}

Test(graphs, a_child_that_is_added_to_an_equal_capture_is_seen)
{
    struct outcome o =
        HOST(TWO_NODES, "instantiate", "begin s=1; launch s=1 k=1; end s=1 g=1",
             "begin s=1; " A_AND_B "; end s=1", "adopt child=1", "end-graph; instantiate; replay");
    cr_assert_eq(graph_runs(&o, "a"), 2);
}

Test(graphs, a_disabled_node_does_not_run)
{
    struct outcome o = HOST(TWO_NODES, "instantiate", "replay", "enable on=0 n=2", "replay n=5",
                            "enable", "replay");
    assert_has(o.out, "graph_kernels=9 ");
    assert_number(o.report, "graph_kernels", 9);
    cr_assert_eq(graph_runs(&o, "a"), 2);
}

Test(graphs, one_that_cannot_be_read_is_a_gap)
{
    struct outcome o =
        HOST_WITH("FAKE_FAIL=cuGraphNodeGetType", TWO_NODES, "instantiate", "replay n=4");
    cr_assert_eq(gap_count(&o, "graph-launches"), 4);
}

Test(graphs, a_capture_that_is_abandoned_is_over)
{
    const char *const endings[] = {"destroy s=1", "reset; retain; kernel us=50"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct outcome o = HOST("init", "kernel us=50", "stream s=1", "begin s=1; launch s=1",
                                endings[i], "launch s=0 n=5", "devsync");
        cr_assert_str_eq(severity_of(&o, "capture-escape"), "none", "%s", endings[i]);
        assert_number(o.report, "launches", 5);
        cr_assert_gt(number_at(o.report, "kernels.0.samples"), 0);
    }
}
