/*
 * Weeks of a busy service, in short: bench-churn LAUNCHES... prints the process's private memory
 * and the heap that is in use and free, in KiB, as it passes each count.
 *
 * Every round has new threads, streams, modules and graphs. The kernels come from a fixed set, but
 * their grids and shared memory keep changing. Now and then the context is reset with things in it.
 */
#include <malloc.h>
#include <pthread.h>
#include <string.h>

#include "analysis/base/hash.h"
#include "tests/bench/workload.h"

enum {
    THREADS = 4,
    NAMES = 200,
    KERNELS_A_ROUND = 4,
    LAUNCHES_A_KERNEL = 1000,
    GRAPH_NODES = 32,
    ROUNDS_A_CONTEXT = 8,
};

static CUcontext context;

static unsigned pick(uint64_t *state, unsigned count)
{
    return (unsigned)(random_next(state) % count);
}

static void *work(void *state)
{
    CUstream stream;
    MUST(cuCtxSetCurrent(context));
    MUST(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    for (int i = 0; i < KERNELS_A_ROUND; i++) {
        CUmodule module;
        CUfunction function = load_kernel(pick(state, NAMES), &module);
        unsigned shared = 4 * pick(state, 12288);
        for (int j = 0; j < LAUNCHES_A_KERNEL; j++)
            launch(function, 1 + pick(state, 100000), shared, i ? stream : CU_STREAM_PER_THREAD);
        MUST(cuStreamSynchronize(stream));
        MUST(cuModuleUnload(module));
    }
    MUST(cuStreamDestroy_v2(stream));
    return NULL;
}

/* Its module, stream and executable graph are left for the context's end. */
static void run_graph(uint64_t *state)
{
    static const char code[] = ".version 8.0\n.target sm_90\n";
    CUstream stream;
    CUmodule module;
    CUfunction function;
    CUgraph graph;
    CUgraphExec executable;
    MUST(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    MUST(cuModuleLoadFatBinary(&module, code));
    MUST(cuModuleGetFunction(&function, module, "in_graph"));
    MUST(cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    for (int i = 0; i < GRAPH_NODES; i++)
        launch(function, 1 + pick(state, 100000), 0, stream);
    MUST(cuStreamEndCapture(stream, &graph));
    MUST(cuGraphInstantiateWithFlags(&executable, graph, 0));
    MUST(cuGraphExecDestroy(executable));
    MUST(cuGraphInstantiateWithFlags(&executable, graph, 0));
    MUST(cuGraphLaunch(executable, stream));
    MUST(cuGraphDestroy(graph));
}

static void run_round(unsigned round)
{
    static uint64_t states[THREADS + 1];
    pthread_t threads[THREADS];
    if (round % ROUNDS_A_CONTEXT == 0) {
        MUST(cuDevicePrimaryCtxReset_v2(0));
        MUST(cuDevicePrimaryCtxRetain(&context, 0));
        MUST(cuCtxSetCurrent(context));
    }
    for (unsigned i = 0; i < THREADS; i++) {
        states[i] = hash_mix((uint64_t)round << 32 | i);
        pthread_create(&threads[i], NULL, work, &states[i]);
    }
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    run_graph(&states[THREADS]);
}

static void print_memory(void)
{
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof(line), status))
        if (strncmp(line, "RssAnon:", strlen("RssAnon:")) == 0)
            printf("%ld\n", strtol(line + strlen("RssAnon:"), NULL, 10));
    if (status)
        (void)fclose(status);
    struct mallinfo2 heap = mallinfo2();
    printf("%zu %zu\n", (heap.uordblks + heap.hblkhd) / 1024, heap.fordblks / 1024);
}

int main(int count, char **words)
{
    unsigned round = 0;
    MUST(cuInit(0));
    for (int i = 1; i < count; i++) {
        while (fake_counts().launches < strtoull(words[i], NULL, 10))
            run_round(round++);
        print_memory();
    }
    return 0;
}
