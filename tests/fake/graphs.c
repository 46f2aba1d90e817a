/* The fake driver's executable graphs. */
#include "tests/fake/fake.h"

struct CUgraphExec_st {
    bool live;
    struct CUgraph_st graph;
};

static struct CUgraphExec_st executables[64];

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph,
                                     unsigned long long flags)
{
    ENTER();
    if (!graph || flags)
        return CUDA_ERROR_INVALID_VALUE;
    *executable = TAKE(executables);
    (*executable)->graph = *graph;
    return CUDA_SUCCESS;
}

static CUresult launch_graph(CUgraphExec executable, CUstream stream, bool per_thread)
{
    ENTER();
    if (!executable || !executable->live)
        return CUDA_ERROR_INVALID_VALUE;
    fake_tally.graph_kernels += executable->graph.count;
    fake_enqueue(fake_stream(stream, per_thread), OP_GRAPH, 0);
    return CUDA_SUCCESS;
}
BOTH_FORMS(cuGraphLaunch, _ptsz, (CUgraphExec executable, CUstream stream),
           launch_graph(executable, stream, per_thread))
