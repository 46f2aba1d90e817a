#include <criterion/criterion.h>

#include "analysis/run/kernels/graphs.h"
#include "analysis/run/run.h"

static struct run run;

static void start_graph(void)
{
    graphs_change(&run, &(struct event){.graph = {1, 1}, EVENT_GRAPH_START});
}

/* Returns the time that the graph's only node then has. */
static double stamp_after(int replays, float ns)
{
    for (int i = 0; i < replays; i++)
        graphs_launch(&run, 1, NULL);
    graphs_change(&run, &(struct event){.node_time = {1, 0, ns}, EVENT_GRAPH_STAMP});
    return graphs_find(&run.graphs, 1)->nodes[0].stamped_ns;
}

Test(stamped_nodes, one_that_changes_has_its_mean_over_the_run, .init = start_graph)
{
    double ns = 0;
    for (int i = 0; i < 40; i++)
        ns = stamp_after(100, i < 20 ? 3000 : 1000);
    cr_assert_float_eq(ns, 2000, 100);
}

Test(stamped_nodes, a_cold_first_stamp_and_a_single_long_one_leave_no_trace, .init = start_graph)
{
    stamp_after(900, 50000);
    stamp_after(100, 1000);
    stamp_after(100, 1000);
    stamp_after(100, 2e6F);
    cr_assert_float_eq(stamp_after(100, 1000), 1000, 1);
}
