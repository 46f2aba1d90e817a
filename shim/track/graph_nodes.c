#include "shim/track/graph_nodes.h"

#include <stdlib.h>

#include "analysis/run/kernels/graphs.h"
#include "shim/driver/driver.h"

enum {
    DEEPEST_CHILD = 32
};

static void add_kernel_node(struct node_list *list, CUgraphNode handle, CUgraphNode top)
{
    if (list->count == list->capacity) {
        uint32_t capacity = list->capacity * 2 + 16;
        void *nodes = capacity <= 2 * MAX_GRAPH_NODES
                          ? realloc(list->nodes, capacity * sizeof(*list->nodes))
                          : NULL;
        list->failed |= !nodes;
        if (!nodes)
            return;
        list->nodes = nodes;
        list->capacity = capacity;
    }
    struct kernel_node *node = &list->nodes[list->count++];
    *node = (struct kernel_node){handle, top ? top : handle};
    CUkernelNodeAttrValue value;
    if (ASK(cuGraphKernelNodeGetAttribute, handle, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &value))
        node->cooperative = value.cooperative;
    if (ASK(cuGraphKernelNodeGetAttribute, handle, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &value))
        node->cluster = (struct dim){value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
}

CUgraphNode *graph_handles(CUgraph graph, size_t *count)
{
    CUgraphNode *handles =
        ASK(cuGraphGetNodes, graph, NULL, count) ? calloc(*count + 1, sizeof(CUgraphNode)) : NULL;
    if (!handles || !*count || ASK(cuGraphGetNodes, graph, handles, count))
        return handles;
    free(handles);
    return NULL;
}

// NOLINTNEXTLINE(misc-no-recursion): child graphs nest, to a depth that is bounded here
static void list_kernel_nodes(struct node_list *list, CUgraph graph, CUgraphNode top, int depth)
{
    size_t count = 0;
    CUgraphNode *handles = depth < DEEPEST_CHILD ? graph_handles(graph, &count) : NULL;
    list->failed |= !handles;
    for (size_t i = 0; handles && !list->failed && i < count; i++) {
        CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
        CUgraph child;
        list->failed |= !ASK(cuGraphNodeGetType, handles[i], &type);
        list->device_controlled |= type == CU_GRAPH_NODE_TYPE_CONDITIONAL;
        list->has_other_work |= type != CU_GRAPH_NODE_TYPE_KERNEL &&
                                type != CU_GRAPH_NODE_TYPE_GRAPH &&
                                type != CU_GRAPH_NODE_TYPE_EMPTY;
        if (type == CU_GRAPH_NODE_TYPE_KERNEL)
            add_kernel_node(list, handles[i], top);
        else if (type == CU_GRAPH_NODE_TYPE_GRAPH &&
                 ASK(cuGraphChildGraphNodeGetGraph, handles[i], &child))
            list_kernel_nodes(list, child, top ? top : handles[i], depth + 1);
        else
            list->failed |= type == CU_GRAPH_NODE_TYPE_GRAPH;
    }
    free(handles);
}

struct node_list node_list_of(CUgraph graph)
{
    struct node_list list = {0};
    list_kernel_nodes(&list, graph, NULL, 0);
    return list;
}

bool node_list_move_to(struct node_list *list, CUgraph graph)
{
    size_t count = 0;
    CUgraphNode *handles = graph_handles(graph, &count);
    bool is_alike = handles && count == list->count;
    for (size_t i = 0; is_alike && i < count; i++)
        list->nodes[i].handle = list->nodes[i].top = handles[i];
    free(handles);
    return is_alike;
}
