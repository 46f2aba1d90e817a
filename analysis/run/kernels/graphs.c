#include "analysis/run/kernels/graphs.h"

#include <stdlib.h>

#include "analysis/run/busy/uses.h"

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
    if (run->graphs.observer.count && runs)
        run->graphs.observer.count(run->graphs.observer.data, node->group, runs, time);
    run->gaps[GAP_GRAPH_KERNELS] += node->group ? 0 : runs;
    node->settled = graph->replays;
    if (node->use)
        node->use->graph_runs += runs;
    if (node->use && node->use->key.leads)
        products_count(run, node->use->key.product, runs);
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

/*
 * The driver lists nodes in the order of their capture, so the last ones are the latest launches
 * that were captured. A node that was added by a call of its own is none of them.
 */
static void find_uses(struct run *run, struct graph *graph)
{
    const struct busy *busy = &run->busy;
    uint64_t next = busy->captured;
    for (struct node *node = graph->nodes + graph->count; node-- > graph->nodes;) {
        bool is_kept = next && busy->captured - next < KEPT_CAPTURES;
        const struct origin *captured =
            is_kept ? &busy->captures[(next - 1) % KEPT_CAPTURES] : NULL;
        bool is_it = captured && captured->group == node->group;
        next -= is_it;
        if (is_it && node->group)
            node->use = use_of_capture(run, *captured);
    }
}

static void set_node(struct run *run, const struct event *event)
{
    struct graph *graph = graphs_find(&run->graphs, event->node.graph);
    struct node *node = settled_node(run, graph, event->node.index, event->time);
    if (!node)
        return;
    struct grid_group *group = grid_group_of(run, event->node.configuration, event->node.grid);
    if (group != node->group)
        *node = (struct node){group, group ? use_of(run, (struct origin){group}) : NULL,
                              .settled = node->settled, node->disabled};
    if (!graph->replays && event->node.index + 1 == graph->count)
        find_uses(run, graph);
}

/* A stamp stands for the replays since the one before. The first is cold, and soon gives way. */
static void stamp_node(struct run *run, const struct event *event)
{
    struct graph *graph = graphs_find(&run->graphs, event->node_time.graph);
    if (!graph || event->node_time.index >= graph->count)
        return;
    struct node *node = &graph->nodes[event->node_time.index];
    bool is_first = node->stamped_ns <= 0;
    double ns = median_of_latest(node->stamps_ns, event->node_time.ns);
    double earlier = share_of(node->stamped_replays, graph->replays);
    node->stamped_ns = (float)(earlier * node->stamped_ns + (1 - earlier) * ns);
    node->stamped_replays = is_first ? 0 : graph->replays;
    graph->was_stamped = true;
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

/* From its stamps, or else from launches of its kernel outside graphs; 0 if there is neither. */
static double time_of(const struct node *node)
{
    if (!node->group || node->disabled)
        return 0;
    return node->stamped_ns > 0 ? node->stamped_ns : node->group->timings.recent_ns;
}

/* Other work counts as one node that has no time. */
struct parts {
    double timed_ns, untimed;
    bool are_untimed_unlike;
};

static struct parts parts_of(const struct graph *graph)
{
    struct parts parts = {0, graph->has_other_work, graph->has_other_work};
    const struct node *untimed = NULL;
    for (const struct node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
        parts.timed_ns += time_of(node) * (double)graph->replays;
        if (node->disabled || time_of(node) > 0)
            continue;
        parts.untimed++;
        parts.are_untimed_unlike |= !node->group || (untimed && untimed->group != node->group);
        untimed = node;
    }
    return parts;
}

static void give(struct use *use, double ns, bool has_ended)
{
    if (use)
        *(has_ended ? &use->ended_graph_ns : &use->graph_ns) += ns;
}

/*
 * Timed kernels keep their proportions. What they leave goes to the other nodes only if those are
 * all one kernel, since nothing says how unlike ones share it. Stamps leave the gaps between nodes.
 */
struct split split_of(const struct graph *graph)
{
    struct parts parts = parts_of(graph);
    bool has_rest = (parts.untimed > 0 || graph->was_stamped) && graph->ns > parts.timed_ns;
    double rest_ns = has_rest ? graph->ns - parts.timed_ns : 0;
    double fit = parts.timed_ns > 0 ? (graph->ns - rest_ns) / parts.timed_ns : 0;
    double each_ns = parts.untimed > 0 && !parts.are_untimed_unlike ? rest_ns / parts.untimed : 0;
    return (struct split){fit, each_ns, each_ns > 0 ? 0 : rest_ns};
}

double node_ns(const struct graph *graph, const struct node *node, struct split split)
{
    if (!node->group || node->disabled || !graph->replays)
        return 0;
    return time_of(node) > 0 ? time_of(node) * (double)graph->replays * split.fit : split.each_ns;
}

bool graph_split(struct graph *graph, bool has_ended)
{
    struct split split = split_of(graph);
    for (const struct node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
        double ns = node_ns(graph, node, split);
        if (node->group)
            *(has_ended ? &node->group->ended_graph_ns : &node->group->graph_ns) += ns;
        give(node->use, ns, has_ended);
    }
    give(graph->use, split.rest_ns, has_ended);
    return !graph->was_stamped && split.rest_ns * 2 > graph->ns;
}

static void end(struct run *run, struct graph *graph, uint64_t time)
{
    if (!graph)
        return;
    settle(run, graph, time);
    graph->ns = timings_total_ns(&graph->timings, graph->replays);
    run->graphs.ended_whole += graph_split(graph, true);
    if (run->graphs.observer.end)
        run->graphs.observer.end(run->graphs.observer.data, graph);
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
    else if (event->kind == EVENT_GRAPH_STAMP)
        stamp_node(run, event);
    else if (event->kind == EVENT_GRAPH_END)
        end(run, graphs_find(&run->graphs, event->graph.id), event->time);
    else if (!graphs_find(&run->graphs, event->graph.id))
        start(&run->graphs, event);
}

struct graph *graphs_launch(struct run *run, uint64_t id, struct stack *stack)
{
    struct graph *graph = graphs_find(&run->graphs, id);
    run->graph_launches++;
    if (!graph) {
        run->gaps[GAP_GRAPH_LAUNCHES]++;
        return NULL;
    }
    graph->replays++;
    run->graph_kernels += graph->enabled;
    if (stack || !graph->use)
        graph->use = use_of(run, (struct origin){.stack = stack});
    if (graph->use)
        graph->use->graph_runs++;
    return graph;
}

void graphs_settle(struct run *run, uint64_t time)
{
    for (struct graph *graph = run->graphs.table; graph; graph = graph->hh.next)
        settle(run, graph, time);
}
