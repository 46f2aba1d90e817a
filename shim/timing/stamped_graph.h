/* A copy of a graph, with a timing event before its first nodes and after every node. */
#pragma once

#include "shim/track/graph_nodes.h"

/* All zero is empty. */
struct stamped_graph {
    CUgraph graph;
    CUgraphExec executable; /* once it is built */
    CUevent start;
    size_t count, edge_count;
    struct stamped_node {
        CUgraphNode handle, stamp; /* in the copy */
        CUgraphNode original;
        CUevent event;
        int64_t kernel; /* the index of its only kernel among the original's, or -1 */
        bool has_predecessor;
        float began_ns, ended_ns; /* from the start, as last read */
    } * nodes;                    /* by handle */
    struct stamped_edge {
        struct stamped_node *from, *to;
    } * edges;
};

/* A program may destroy its graph as soon as it has an executable one, so this cannot wait. It
 * returns false for a graph with anything but kernels, copies, memsets and child graphs of those.
 */
bool stamped_graph_copy(struct stamped_graph *copy, CUgraph graph, const struct node_list *list);
bool stamped_graph_build(struct stamped_graph *copy, uint64_t flags);
/* NULL for a node that is within a child graph. */
CUgraphNode stamped_graph_node(const struct stamped_graph *copy, CUgraphNode original);
/* Once a launch has finished. A node begins when the last of those before it has ended. */
bool stamped_graph_read(struct stamped_graph *copy);
void stamped_graph_free(struct stamped_graph *copy, bool in_driver);
