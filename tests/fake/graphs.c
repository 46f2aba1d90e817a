/* The fake driver's graphs. An executable one is a flat copy that remembers the nodes it came from.
 */
#include "tests/fake/fake.h"

struct CUgraphExec_st {
    bool live;
    CUcontext context;
    size_t count;
    uint64_t filled_bytes;
    struct {
        CUgraphNode origin;
        bool disabled;
        uint64_t duration;
    } kernels[128];
};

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
    graph->live = false;
    return CUDA_SUCCESS;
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

static void add_kernels(CUgraphExec executable, CUgraph graph)
{
    for (size_t i = 0; i < graph->count; i++) {
        executable->filled_bytes += graph->nodes[i].filled_bytes;
        if (graph->nodes[i].child || graph->nodes[i].filled_bytes)
            continue;
        executable->kernels[executable->count].duration = graph->nodes[i].kernel.func->duration;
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
    for (size_t i = 0; i < graph->count; i++)
        if (graph->nodes[i].child)
            add_kernels(*executable, graph->nodes[i].child);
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
    return graph->count == executable->count ? CUDA_SUCCESS : CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
}

CUresult cuGraphExecKernelNodeSetParams_v2(CUgraphExec executable, CUgraphNode node,
                                           const CUDA_KERNEL_NODE_PARAMS_v2 *to)
{
    ENTER();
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
    for (size_t i = 0; i < executable->count; i++) {
        fake_tally.graph_kernels += !executable->kernels[i].disabled;
        duration += executable->kernels[i].disabled ? 0 : executable->kernels[i].duration;
    }
    fake_enqueue(fake_stream(stream, per_thread), OP_GRAPH, duration);
    return CUDA_SUCCESS;
}
BOTH_FORMS(cuGraphLaunch, _ptsz, (CUgraphExec executable, CUstream stream),
           launch_graph(executable, stream, per_thread))
