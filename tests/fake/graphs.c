/* The fake driver's graphs. An executable one is a flat copy that remembers the nodes it came from.
 */
#include "tests/fake/fake.h"

struct CUgraphExec_st {
    bool live;
    CUcontext context;
    size_t count;
    uint64_t filled_bytes;
    struct executable_node {
        CUgraphNode origin;
        bool disabled;
        uint64_t duration;
        uintptr_t block_and_arguments;
        CUevent event; /* if it records that, and is no kernel */
    } kernels[128];
};

enum {
    /* As on Hopper. */
    STAMP_NS = 2900
};

static struct CUgraph_st clones[256];
static struct CUgraphExec_st executables[10000];
static size_t executables_used;

void fake_end_graphs(CUcontext context)
{
    for (size_t i = 0; i < executables_used; i++)
        executables[i].live &= executables[i].context != context;
}

CUresult cuGraphDestroy(CUgraph graph)
{
    ENTER();
    fake_require(graph->live, "a dead graph was destroyed");
    fake_tally.clones -= graph->original != NULL;
    graph->live = false;
    return CUDA_SUCCESS;
}

static CUresult add_edge(CUgraph graph, CUgraphNode from, CUgraphNode to)
{
    fake_require(graph->live && graph->edge_count < COUNT_OF(graph->edges), "no room for an edge");
    graph->edges[graph->edge_count].from = from;
    graph->edges[graph->edge_count++].to = to;
    return CUDA_SUCCESS;
}

CUresult cuGraphClone(CUgraph *clone, CUgraph graph)
{
    ENTER();
    fake_require(graph->live, "a dead graph was cloned");
    *clone = TAKE(clones);
    **clone = *graph;
    (*clone)->original = graph;
    for (size_t i = 1; i < graph->count; i++)
        add_edge(*clone, &(*clone)->nodes[i - 1], &(*clone)->nodes[i]);
    fake_tally.clones++;
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeFindInClone(CUgraphNode *found, CUgraphNode node, CUgraph clone)
{
    ENTER();
    *found = clone->nodes + (node - clone->original->nodes);
    return CUDA_SUCCESS;
}

CUresult cuGraphGetEdges_v2(CUgraph graph, CUgraphNode *from, CUgraphNode *to,
                            CUgraphEdgeData *kinds, size_t *count)
{
    ENTER();
    fake_require(!from || (to && kinds && *count >= graph->edge_count), "a bad list of edges");
    for (size_t i = 0; from && i < graph->edge_count; i++) {
        from[i] = graph->edges[i].from;
        to[i] = graph->edges[i].to;
    }
    *count = graph->edge_count;
    return CUDA_SUCCESS;
}

CUresult cuGraphAddDependencies_v2(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                   const CUgraphEdgeData *kinds, size_t count)
{
    ENTER();
    fake_require(count == 1 && !kinds, "edges come one at a time");
    return add_edge(graph, *from, *to);
}

CUresult cuGraphRemoveDependencies_v2(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                      const CUgraphEdgeData *kinds, size_t count)
{
    ENTER();
    fake_require(from && to && kinds && count == graph->edge_count, "edges go all at once");
    graph->edge_count = 0;
    return CUDA_SUCCESS;
}

CUresult cuGraphAddEventRecordNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after,
                                   size_t count, CUevent event)
{
    ENTER();
    if (graph->count == COUNT_OF(graph->nodes))
        return CUDA_ERROR_OUT_OF_MEMORY;
    *node = &graph->nodes[graph->count++];
    (*node)->event = event;
    return count ? add_edge(graph, *after, *node) : CUDA_SUCCESS;
}

CUresult cuGraphAddChildGraphNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after,
                                  size_t count, CUgraph child)
{
    ENTER();
    fake_require(!after && !count, "dependencies are not kept");
    *node = &graph->nodes[graph->count++];
    (*node)->child = child;
    return CUDA_SUCCESS;
}

CUresult cuGraphAddMemsetNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after,
                              size_t count, const CUDA_MEMSET_NODE_PARAMS *fill, CUcontext context)
{
    ENTER();
    fake_require(!after && !count && !context, "dependencies and contexts are not kept");
    *node = &graph->nodes[graph->count++];
    (*node)->filled_bytes = fill->width;
    return CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    ENTER();
    fake_require(graph->live && (!nodes || *count >= graph->count), "a bad list of nodes");
    for (size_t i = 0; nodes && i < graph->count; i++)
        nodes[i] = &graph->nodes[i];
    *count = graph->count;
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type)
{
    ENTER();
    *type = node->child          ? CU_GRAPH_NODE_TYPE_GRAPH
            : node->filled_bytes ? CU_GRAPH_NODE_TYPE_MEMSET
                                 : CU_GRAPH_NODE_TYPE_KERNEL;
    return CUDA_SUCCESS;
}

CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph *child)
{
    ENTER();
    *child = node->child;
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetParams_v2(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS_v2 *parameters)
{
    ENTER();
    fake_require(!node->child, "a child graph was taken for a kernel");
    *parameters = node->kernel;
    return CUDA_SUCCESS;
}

static void set_kernel(CUgraphExec executable, size_t index, const CUDA_KERNEL_NODE_PARAMS_v2 *to)
{
    CUfunction function = to->func && to->func->behind ? to->func->behind : to->func;
    executable->kernels[index].duration = function ? function->duration : 0;
    executable->kernels[index].block_and_arguments = to->blockDimX + (uintptr_t)to->extra;
}

static bool is_ready(CUgraph graph, size_t index, uint64_t added)
{
    for (size_t i = 0; i < graph->edge_count; i++)
        if (graph->edges[i].to == &graph->nodes[index] &&
            !(added >> (graph->edges[i].from - graph->nodes) & 1))
            return false;
    return !(added >> index & 1);
}

/* In an order that the edges allow. */
// NOLINTNEXTLINE(misc-no-recursion): child graphs nest
static void add_kernels(CUgraphExec executable, CUgraph graph)
{
    uint64_t added = 0;
    for (size_t count = 0; count < graph->count; count++) {
        size_t i = 0;
        while (i < graph->count && !is_ready(graph, i, added))
            i++;
        fake_require(i < graph->count, "a graph has a cycle");
        added |= UINT64_C(1) << i;
        executable->filled_bytes += graph->nodes[i].filled_bytes;
        if (graph->nodes[i].child)
            add_kernels(executable, graph->nodes[i].child);
        if (graph->nodes[i].child || graph->nodes[i].filled_bytes)
            continue;
        set_kernel(executable, executable->count, &graph->nodes[i].kernel);
        executable->kernels[executable->count].event = graph->nodes[i].event;
        executable->kernels[executable->count++].origin = &graph->nodes[i];
    }
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph,
                                     unsigned long long flags)
{
    ENTER();
    if (!graph || flags)
        return CUDA_ERROR_INVALID_VALUE;
    *executable = TAKE(executables);
    (*executable)->context = fake_current();
    executables_used += *executable == &executables[executables_used];
    add_kernels(*executable, graph);
    return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec executable)
{
    ENTER();
    executable->live = false;
    return CUDA_SUCCESS;
}

CUresult cuGraphExecUpdate_v2(CUgraphExec executable, CUgraph graph,
                              CUgraphExecUpdateResultInfo *result)
{
    ENTER();
    *result = (CUgraphExecUpdateResultInfo){0};
    for (size_t i = 0; graph->count == executable->count && i < graph->count; i++)
        set_kernel(executable, i, &graph->nodes[i].kernel);
    return graph->count == executable->count ? CUDA_SUCCESS : CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
}

CUresult cuGraphExecKernelNodeSetParams_v2(CUgraphExec executable, CUgraphNode node,
                                           const CUDA_KERNEL_NODE_PARAMS_v2 *to)
{
    ENTER();
    for (size_t i = 0; to && i < executable->count; i++)
        if (executable->kernels[i].origin == node)
            set_kernel(executable, i, to);
    return executable->live && node && to ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGraphKernelNodeSetParams_v2(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS_v2 *to)
{
    ENTER();
    node->kernel = *to;
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeSetEnabled(CUgraphExec executable, CUgraphNode node, unsigned enabled)
{
    ENTER();
    for (size_t i = 0; i < executable->count; i++)
        if (executable->kernels[i].origin == node)
            executable->kernels[i].disabled = !enabled;
    return CUDA_SUCCESS;
}

static CUresult launch_graph(CUgraphExec executable, CUstream stream, bool per_thread)
{
    ENTER();
    if (!executable || !executable->live)
        return CUDA_ERROR_INVALID_VALUE;
    uint64_t duration = executable->filled_bytes;
    uint64_t digest = 0;
    for (size_t i = 0; i < executable->count; i++) {
        const struct executable_node *node = &executable->kernels[i];
        bool runs = !node->disabled && !node->event;
        fake_tally.graph_kernels += runs;
        duration += runs ? node->duration : node->event ? STAMP_NS : 0;
        digest = runs ? digest * 1000003 + node->duration + node->block_and_arguments : digest;
        if (node->event)
            node->event->done_at = duration;
    }
    stream = fake_stream(stream, per_thread);
    fake_enqueue(stream, OP_GRAPH, duration);
    for (size_t i = 0; i < executable->count; i++)
        if (executable->kernels[i].event)
            executable->kernels[i].event->done_at += stream->done_at - duration;
    fake_tally.digest += digest;
    fake_tally.stamped_launches += executable->count && executable->kernels[0].event;
    return CUDA_SUCCESS;
}
BOTH_FORMS(cuGraphLaunch, _ptsz, (CUgraphExec executable, CUstream stream),
           launch_graph(executable, stream, per_thread))
