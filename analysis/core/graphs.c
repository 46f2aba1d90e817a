#include "analysis/core/graphs.h"

#include <stdlib.h>

#include "analysis/core/variants.h"

struct node {
    struct variant *variant;
    uint64_t settled; /* the graph's replays when this node last caught up */
    bool disabled;
};

struct graph {
    UT_hash_handle hh;
    uint64_t key;
    uint64_t replays, settled;
    size_t count, enabled;
    struct node nodes[];
};

static struct graph *find(const struct graphs *graphs, uint64_t id)
{
    struct graph *graph;
    HASH_FIND_KEY(graphs->table, &id, graph);
    return graph;
}

static void start(struct graphs *graphs, uint64_t id, size_t count)
{
    struct graph *graph = graphs->nodes + count <= MAX_GRAPH_NODES
                              ? calloc(1, sizeof(*graph) + count * sizeof(struct node))
                              : NULL;
    if (!graph)
        return;
    *graph = (struct graph){.key = id, .count = count, .enabled = count};
    HASH_ADD_KEY(graphs->table, graph);
    if (HASH_HOLDS(graph))
        graphs->nodes += count;
    else
        free(graph);
}

static void settle_node(struct ledger *ledger, const struct graph *graph, struct node *node,
                        uint64_t time)
{
    uint64_t runs = node->disabled ? 0 : graph->replays - node->settled;
    variant_count(node->variant, runs, RAN_IN_GRAPH, time);
    ledger->gaps[GAP_GRAPH_KERNELS] += node->variant ? 0 : runs;
    node->settled = graph->replays;
}

static void settle(struct ledger *ledger, struct graph *graph, uint64_t time)
{
    for (size_t i = 0; graph->settled != graph->replays && i < graph->count; i++)
        settle_node(ledger, graph, &graph->nodes[i], time);
    graph->settled = graph->replays;
}

static void change_node(struct ledger *ledger, struct graph *graph, const struct event *event)
{
    struct node *node = &graph->nodes[event->extra];
    settle_node(ledger, graph, node, event->time);
    if (event->kind == EVENT_GRAPH_NODE) {
        node->variant =
            event->shape ? variant_of(ledger, event->shape, grid_unpack(event->value)) : NULL;
    } else {
        graph->enabled += node->disabled;
        node->disabled = !event->value;
        graph->enabled -= node->disabled;
    }
}

void graphs_change(struct ledger *ledger, const struct event *event)
{
    struct graph *graph = find(&ledger->graphs, event->stream);
    if (!graph && event->kind == EVENT_GRAPH_START) {
        start(&ledger->graphs, event->stream, event->extra);
    } else if (graph && event->kind == EVENT_GRAPH_END) {
        settle(ledger, graph, event->time);
        ledger->graphs.nodes -= graph->count;
        HASH_DEL(ledger->graphs.table, graph);
        free(graph);
    } else if (graph && event->extra < graph->count) {
        change_node(ledger, graph, event);
    }
}

void graphs_launch(struct ledger *ledger, uint64_t id)
{
    struct graph *graph = find(&ledger->graphs, id);
    ledger->graph_launches++;
    if (graph) {
        graph->replays++;
        ledger->graph_kernels += graph->enabled;
    } else {
        ledger->gaps[GAP_GRAPH_LAUNCHES]++;
    }
}

void graphs_settle(struct ledger *ledger, uint64_t time)
{
    for (struct graph *graph = ledger->graphs.table; graph; graph = graph->hh.next)
        settle(ledger, graph, time);
}
