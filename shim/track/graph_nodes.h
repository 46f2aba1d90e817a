/* The kernel nodes of a graph, as the driver lists them. */
#pragma once

#include "shim/driver/call.h"

struct kernel_node {
    CUgraphNode handle;
    CUgraphNode top; /* itself, or the outermost child-graph node that holds it */
    struct dim cluster;
    bool cooperative;
    struct configuration *configuration; /* and its grid, as they were last set */
    uint64_t grid;
};

struct node_list {
    struct kernel_node *nodes;
    uint32_t count, capacity;
    bool failed, device_controlled, has_other_work;
};

/* Of all its nodes, for free(); NULL if they cannot be had. */
CUgraphNode *graph_handles(CUgraph graph, size_t *count);
/* The caller frees its `nodes`. */
struct node_list node_list_of(CUgraph graph);
/*
 * Takes only the handles from a graph whose kernels are known to be those of the list. Returns
 * false if it has other nodes too.
 */
bool node_list_move_to(struct node_list *list, CUgraph graph);
