#include "analysis/run/kernels/graphs.h"

#include <stdlib.h>

#include "analysis/run/kernels/grid_groups.h"

struct graph *graphs_find(const struct graphs *graphs, uint64_t id)
{
    struct graph *graph;
    HASH_FIND_KEY(graphs->table, &id, graph);
    return graph;
}

static void start(struct graphs *graphs, const struct event *event)
{
    size_t count = event->graph.node_count;
    struct graph *graph = graphs->nodes + count <= MAX_GRAPH_NODES
                              ? calloc(1, sizeof(*graph) + count * sizeof(struct node))
                              : NULL;
    if (!graph)
        return;
    *graph = (struct graph){.key = event->graph.id,
                            .count = count,
                            .enabled = count,
                            .has_other_work = event->graph.has_other_work};
    HASH_ADD_KEY(graphs->table, graph);
    if (HASH_HOLDS(graph))
        graphs->nodes += count;
    else
        free(graph);
}

static void settle_node(struct run *run, const struct graph *graph, struct node *node,
                        uint64_t time)
{
    uint64_t runs = node->disabled ? 0 : graph->replays - node->settled;
    grid_group_count(node->group, runs, RAN_IN_GRAPH, time);
    run->gaps[GAP_GRAPH_KERNELS] += node->group ? 0 : runs;
    node->settled = graph->replays;
}

static void settle(struct run *run, struct graph *graph, uint64_t time)
{
    for (size_t i = 0; graph->settled != graph->replays && i < graph->count; i++)
        settle_node(run, graph, &graph->nodes[i], time);
    graph->settled = graph->replays;
}

/* The node has caught up, so that a change to it counts only from now. NULL if there is none. */
static struct node *settled_node(struct run *run, struct graph *graph, uint32_t index,
                                 uint64_t time)
{
    if (!graph || index >= graph->count)
        return NULL;
    settle_node(run, graph, &graph->nodes[index], time);
    return &graph->nodes[index];
}

static void set_node(struct run *run, const struct event *event)
{
    struct configuration *configuration = event->node.configuration;
    struct node *node = settled_node(run, graphs_find(&run->graphs, event->node.graph),
                                     event->node.index, event->time);
    if (node)
        node->group = grid_group_of(run, configuration, event->node.grid);
}

static void switch_node(struct run *run, const struct event *event)
{
    struct graph *graph = graphs_find(&run->graphs, event->node_switch.graph);
    struct node *node = settled_node(run, graph, event->node_switch.index, event->time);
    if (!node)
        return;
    graph->enabled += node->disabled;
    node->disabled = !event->node_switch.enabled;
    graph->enabled -= node->disabled;
}

static double time_outside(const struct node *node)
{
    return node->group && !node->disabled ? node->group->timings.recent_ns : 0;
}

/* What is known of a graph's nodes from launches outside it. Other work counts as one node. */
struct parts {
    double timed_ns, untimed;
    bool are_untimed_unlike;
};

static struct parts parts_of(const struct graph *graph)
{
    struct parts parts = {0, graph->has_other_work, graph->has_other_work};
    const struct node *untimed = NULL;
    for (const struct node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
        parts.timed_ns += time_outside(node) * (double)graph->replays;
        if (node->disabled || time_outside(node) > 0)
            continue;
        parts.untimed++;
        parts.are_untimed_unlike |= untimed && untimed->group != node->group;
        untimed = node;
    }
    return parts;
}

/* Timed kernels keep their proportions, and the other nodes share the rest evenly. */
void graph_split(struct graph *graph, bool has_ended)
{
    struct parts parts = parts_of(graph);
    double rest_ns =
        parts.untimed > 0 && graph->ns > parts.timed_ns ? graph->ns - parts.timed_ns : 0;
    double fit = parts.timed_ns > 0 ? (graph->ns - rest_ns) / parts.timed_ns : 0;
    for (const struct node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
        if (!node->group || node->disabled || !graph->replays)
            continue;
        double own_ns = time_outside(node) * (double)graph->replays;
        *(has_ended ? &node->group->ended_graph_ns : &node->group->graph_ns) +=
            own_ns > 0 ? own_ns * fit : rest_ns / parts.untimed;
        node->group->has_guessed_part |= own_ns <= 0 && rest_ns > 0 && parts.are_untimed_unlike;
    }
}

static void end(struct run *run, struct graph *graph, uint64_t time)
{
    if (!graph)
        return;
    settle(run, graph, time);
    graph->ns = timings_total_ns(&graph->timings, graph->replays);
    graph_split(graph, true);
    run->graphs.ended_ns[graph->gpu] += (uint64_t)graph->ns;
    struct gpu_watch *gpu = run->watch.gpus[graph->gpu];
    if (gpu && pace_reach(&graph->pace) > pace_reach(&gpu->ended_graph))
        gpu->ended_graph = graph->pace;
    run->graphs.nodes -= graph->count;
    HASH_DEL(run->graphs.table, graph);
    free(graph);
}

void graphs_change(struct run *run, const struct event *event)
{
    if (event->kind == EVENT_GRAPH_NODE)
        set_node(run, event);
    else if (event->kind == EVENT_GRAPH_ENABLED)
        switch_node(run, event);
    else if (event->kind == EVENT_GRAPH_END)
        end(run, graphs_find(&run->graphs, event->graph.id), event->time);
    else if (!graphs_find(&run->graphs, event->graph.id))
        start(&run->graphs, event);
}

struct graph *graphs_launch(struct run *run, uint64_t id)
{
    struct graph *graph = graphs_find(&run->graphs, id);
    run->graph_launches++;
    if (graph) {
        graph->replays++;
        run->graph_kernels += graph->enabled;
    } else {
        run->gaps[GAP_GRAPH_LAUNCHES]++;
    }
    return graph;
}

void graphs_settle(struct run *run, uint64_t time)
{
    for (struct graph *graph = run->graphs.table; graph; graph = graph->hh.next)
        settle(run, graph, time);
}
