/*
 * The other families of calls, and patterns that could defeat the shim's caches. bench-calls lists
 * the rows, and bench-calls ROW repeats one of them while callgrind counts, and prints how often.
 */
#include <alloca.h>

#include "analysis/base/hash.h"
#include "tests/bench/workload.h"

enum {
    NODES = 32,
    KERNELS = 100,
    STREAMS = 6,
    DEPTHS = 200,
    BYTES = 256,
    GRID = 8448,
    CALLS = 50000,
    ROUNDS = 3,
    /* While callgrind counts, the helper needs this long for a burst of waits or of captures. */
    LONG_PAUSE_US = 20 * BURST_US,
};

static CUfunction kernels[KERNELS];
static CUstream streams[STREAMS];
static CUgraphExec executable;
static CUevent event;
static CUdeviceptr device, other;
static void *pinned;
static unsigned turn;

static CUgraph capture(void)
{
    CUgraph graph;
    MUST(cuStreamBeginCapture_v2(streams[0], CU_STREAM_CAPTURE_MODE_GLOBAL));
    for (int i = 0; i < NODES; i++)
        launch(kernels[0], GRID, 0, streams[0]);
    MUST(cuStreamEndCapture(streams[0], &graph));
    return graph;
}

static void update_graph(void)
{
    CUgraph graph = capture();
    MUST(cuGraphExecUpdate_v2(executable, graph, &(CUgraphExecUpdateResultInfo){0}));
    MUST(cuGraphDestroy(graph));
}

static void instantiate_graph(void)
{
    CUgraph graph = capture();
    MUST(cuGraphExecDestroy(executable));
    MUST(cuGraphInstantiateWithFlags(&executable, graph, 0));
    MUST(cuGraphDestroy(graph));
}

static void launch_graph(void)
{
    MUST(cuGraphLaunch(executable, streams[0]));
}

static void upload(void)
{
    MUST(cuMemcpyAsync(device, (CUdeviceptr)pinned, BYTES, streams[0]));
}

static void copy_within(void)
{
    MUST(cuMemcpyAsync(device, other, BYTES, streams[0]));
}

static void download(void)
{
    MUST(cuMemcpy((CUdeviceptr)pinned, device, 4));
}

static void wait_for_stream(void)
{
    MUST(cuStreamSynchronize(streams[0]));
}

/* To the shim, each depth of the stack is another way of getting here. */
static void wait_by_many_paths(void)
{
    *(volatile char *)alloca(16 * (1 + hash_mix(turn) % DEPTHS)) = 0;
    MUST(cuStreamSynchronize(streams[0]));
}

static void wait_for_event(void)
{
    MUST(cuStreamWaitEvent(streams[0], event, 0));
}

static void allocate(void)
{
    CUdeviceptr memory;
    MUST(cuMemAlloc_v2(&memory, 4096));
    MUST(cuMemFree_v2(memory));
}

static void load_module(void)
{
    CUmodule module;
    load_kernel(0, &module);
    MUST(cuModuleUnload(module));
}

static void launch_on_each_stream(void)
{
    launch(kernels[0], GRID, 0, streams[turn % STREAMS]);
}

static void launch_at_random(void)
{
    launch(kernels[hash_mix(turn) % KERNELS], GRID, 0, streams[0]);
}

static void launch_between_carveouts(void)
{
    if (turn % KERNELS == 0)
        MUST(cuFuncSetAttribute(kernels[0], CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                                turn / KERNELS % 2 ? 25 : 75));
    launch(kernels[turn % KERNELS], GRID, 0, streams[0]);
}

static const struct row {
    const char *name;
    void (*call)(void);
    unsigned weight; /* about how many launches it is worth */
    bool is_heavy;   /* for the helper */
} rows[] = {
    {"32 launches captured, and an update", update_graph, NODES, true},
    {"32 launches captured, and instantiated", instantiate_graph, NODES, true},
    {"cuGraphLaunch", launch_graph, 10},
    {"an asynchronous upload", upload, 1},
    {"a copy within the device", copy_within, 1},
    {"a blocking download", download, 2},
    {"a wait for an idle stream", wait_for_stream, 1, true},
    {"the same, by 200 paths", wait_by_many_paths, 1, true},
    {"cuStreamWaitEvent", wait_for_event, 1, true},
    {"cuMemAlloc and cuMemFree", allocate, 2, true},
    {"a module loaded and unloaded", load_module, 10},
    {"a launch on six streams in turn", launch_on_each_stream, 1, true},
    {"a launch of 100 kernels at random", launch_at_random, 1},
    {"a launch, with a carve-out alternating", launch_between_carveouts, 1},
};

static void set_up(void)
{
    start_driver();
    for (unsigned i = 0; i < KERNELS; i++)
        kernels[i] = load_kernel(i, &(CUmodule){0});
    for (unsigned i = 0; i < STREAMS; i++)
        MUST(cuStreamCreate(&streams[i], CU_STREAM_NON_BLOCKING));
    MUST(cuMemAlloc_v2(&device, BYTES));
    MUST(cuMemAlloc_v2(&other, BYTES));
    MUST(cuMemHostAlloc(&pinned, BYTES, 0));
    MUST(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    MUST(cuEventRecord(event, streams[1]));
    MUST(cuGraphInstantiateWithFlags(&executable, capture(), 0));
    start_fakes_clock();
}

static void repeat(const struct row *row, unsigned count, unsigned pause_us)
{
    for (unsigned end = turn + count; turn != end; turn++) {
        row->call();
        if (turn % (BURST / row->weight) == 0)
            usleep(pause_us);
    }
}

/* The warming rounds must call from the same place as the counted one, or its stacks are new. */
static void measure(const struct row *row)
{
    for (volatile int round = 1; round <= ROUNDS; round++) {
        if (round == ROUNDS)
            set_counting(true);
        repeat(row, CALLS / row->weight,
               round == ROUNDS && row->is_heavy ? LONG_PAUSE_US : BURST_US);
    }
    set_counting(false);
    printf("%u\n", CALLS / row->weight);
}

int main(int count, char **words)
{
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        if (count == 1)
            puts(row->name);
        if (count != 2 || strcmp(words[1], row->name) != 0)
            continue;
        set_up();
        measure(row);
        return 0;
    }
    return count == 1 ? 0 : 2;
}
