#include "shim/timing/stamped_graph.h"

#include <stdlib.h>

#include "shim/driver/driver.h"

enum {
    MOST_STAMPS = 4096
};

/* The GPU itself can change such a node of the original, and the copy would not follow. */
static bool is_updated_by_gpu(CUgraphNode node)
{
    CUkernelNodeAttrValue value = {0};
    return ASK(cuGraphKernelNodeGetAttribute, node,
               CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, &value) &&
           value.deviceUpdatableKernelNode.deviceUpdatable;
}

static bool is_plain(CUgraphNode node)
{
    CUgraphNodeType type;
    if (!ASK(cuGraphNodeGetType, node, &type))
        return false;
    return type == CU_GRAPH_NODE_TYPE_KERNEL
               ? !is_updated_by_gpu(node)
               : type == CU_GRAPH_NODE_TYPE_MEMCPY || type == CU_GRAPH_NODE_TYPE_MEMSET ||
                     type == CU_GRAPH_NODE_TYPE_EMPTY;
}

/* JAX puts each call of cuBLAS or cuDNN into a child graph. */
static bool is_plain_child(CUgraphNode node)
{
    CUgraphNodeType type;
    CUgraph child;
    size_t count = 0;
    CUgraphNode *handles = ASK(cuGraphNodeGetType, node, &type) &&
                                   type == CU_GRAPH_NODE_TYPE_GRAPH &&
                                   ASK(cuGraphChildGraphNodeGetGraph, node, &child)
                               ? graph_handles(child, &count)
                               : NULL;
    bool are_plain = handles;
    for (size_t i = 0; are_plain && i < count; i++)
        are_plain = is_plain(handles[i]);
    free(handles);
    return are_plain;
}

static int by_handle(const void *first, const void *second)
{
    uintptr_t a = (uintptr_t)((const struct stamped_node *)first)->handle;
    uintptr_t b = (uintptr_t)((const struct stamped_node *)second)->handle;
    return (a > b) - (a < b);
}

/* The list has the graph's kernels in the order of its nodes. */
static bool find_copies(struct stamped_graph *copy, const CUgraphNode *handles, CUgraph graph,
                        const struct node_list *list)
{
    for (size_t i = 0; i < copy->count; i++)
        if (!is_plain(handles[i]) && !is_plain_child(handles[i]))
            return false;
    if (!ASK(cuGraphClone, &copy->graph, graph)) {
        copy->graph = NULL;
        return false;
    }
    uint32_t kernels = 0;
    for (size_t i = 0; i < copy->count; i++) {
        uint32_t first = kernels;
        while (kernels < list->count && list->nodes[kernels].top == handles[i])
            kernels++;
        copy->nodes[i].kernel = kernels == first + 1 ? (int64_t)first : -1;
        copy->nodes[i].original = handles[i];
        if (!ASK(cuGraphNodeFindInClone, &copy->nodes[i].handle, handles[i], copy->graph))
            return false;
    }
    qsort(copy->nodes, copy->count, sizeof(*copy->nodes), by_handle);
    return kernels == list->count;
}

bool stamped_graph_copy(struct stamped_graph *copy, CUgraph graph, const struct node_list *list)
{
    size_t count = 0;
    CUgraphNode *handles = graph_handles(graph, &count);
    copy->nodes = handles && count <= MOST_STAMPS ? calloc(count + 1, sizeof(*copy->nodes)) : NULL;
    copy->count = copy->nodes ? count : 0;
    bool is_copied = copy->nodes && find_copies(copy, handles, graph, list);
    free(handles);
    return is_copied;
}

static struct stamped_node *node_of(const struct stamped_graph *copy, CUgraphNode handle)
{
    return bsearch(&(struct stamped_node){handle}, copy->nodes, copy->count, sizeof(*copy->nodes),
                   by_handle);
}

/*
 * The stamps' edges take their place. Left beside those, they would make a fork of each node, for
 * which Hopper takes 3 us more.
 */
static bool take_out_edges(struct stamped_graph *copy)
{
    size_t count = 0;
    if (!ASK(cuGraphGetEdges_v2, copy->graph, NULL, NULL, NULL, &count))
        return false;
    CUgraphNode *ends = calloc(2 * count + 1, sizeof(CUgraphNode));
    CUgraphEdgeData *kinds = calloc(count + 1, sizeof(*kinds));
    copy->edges = calloc(count + 1, sizeof(*copy->edges));
    copy->edge_count = count;
    bool is_read = ends && kinds && copy->edges &&
                   (!count || ASK(cuGraphGetEdges_v2, copy->graph, ends, ends + count, kinds,
                                  &copy->edge_count));
    for (size_t i = 0; is_read && i < copy->edge_count; i++) {
        copy->edges[i] =
            (struct stamped_edge){node_of(copy, ends[i]), node_of(copy, ends[count + i])};
        is_read = copy->edges[i].from && copy->edges[i].to;
        if (is_read)
            copy->edges[i].to->has_predecessor = true;
    }
    is_read = is_read && (!count || ASK(cuGraphRemoveDependencies_v2, copy->graph, ends,
                                        ends + count, kinds, copy->edge_count));
    free(ends);
    free(kinds);
    return is_read;
}

static bool add_stamp(CUgraph graph, const CUgraphNode *after, CUgraphNode *stamp, CUevent *event)
{
    if (!ASK(cuEventCreate, event, CU_EVENT_DEFAULT))
        *event = NULL;
    return *event && ASK(cuGraphAddEventRecordNode, stamp, graph, after, after ? 1 : 0, *event);
}

static bool add_edge(CUgraph graph, CUgraphNode from, CUgraphNode to)
{
    return ASK(cuGraphAddDependencies_v2, graph, &from, &to, NULL, 1);
}

bool stamped_graph_build(struct stamped_graph *copy, uint64_t flags)
{
    CUgraph graph = copy->graph;
    CUgraphNode start = NULL;
    bool is_built = take_out_edges(copy) && add_stamp(graph, NULL, &start, &copy->start);
    for (struct stamped_node *node = copy->nodes; is_built && node < copy->nodes + copy->count;
         node++)
        is_built = add_stamp(graph, &node->handle, &node->stamp, &node->event) &&
                   (node->has_predecessor || add_edge(graph, start, node->handle));
    for (size_t i = 0; is_built && i < copy->edge_count; i++)
        is_built = add_edge(graph, copy->edges[i].from->stamp, copy->edges[i].to->handle);
    if (!is_built || !ASK(cuGraphInstantiateWithFlags, &copy->executable, graph, flags))
        copy->executable = NULL;
    return copy->executable;
}

CUgraphNode stamped_graph_node(const struct stamped_graph *copy, CUgraphNode original)
{
    for (const struct stamped_node *node = copy->nodes; node < copy->nodes + copy->count; node++)
        if (node->original == original)
            return node->handle;
    return NULL;
}

bool stamped_graph_read(struct stamped_graph *copy)
{
    for (struct stamped_node *node = copy->nodes; node < copy->nodes + copy->count; node++) {
        float ms;
        if (!ASK(cuEventElapsedTime, &ms, copy->start, node->event))
            return false;
        node->began_ns = 0;
        node->ended_ns = ms * 1e6F;
    }
    for (const struct stamped_edge *edge = copy->edges; edge < copy->edges + copy->edge_count;
         edge++)
        if (edge->from->ended_ns > edge->to->began_ns)
            edge->to->began_ns = edge->from->ended_ns;
    return true;
}

/* The driver keeps whatever a launch still needs until that has finished. */
void stamped_graph_free(struct stamped_graph *copy, bool in_driver)
{
    if (in_driver && copy->graph)
        (void)ASK(cuGraphDestroy, copy->graph);
    if (in_driver && copy->executable)
        (void)ASK(cuGraphExecDestroy, copy->executable);
    if (in_driver && copy->start)
        (void)ASK(cuEventDestroy_v2, copy->start);
    for (size_t i = 0; in_driver && i < copy->count; i++)
        if (copy->nodes[i].event)
            (void)ASK(cuEventDestroy_v2, copy->nodes[i].event);
    free(copy->nodes);
    free(copy->edges);
}
