// The time that the preloaded shim adds to each other family of calls, and then what CUPTI adds.
#include <functional>

#include "kernels/bench_tools.h"
#include "kernels/pairs.h"

constexpr int NODES = 100;

// Makes one call, or one cycle of calls, on side 0 past the shim and on side 1 through it.
using Call = std::function<void(int side)>;

struct Row {
    const char *name;
    Call call;
    int pairs; // fewer for slow calls
};

__global__ void nothing()
{
}

// Each side has its own, since the shim must not poll a stream whose capture it cannot see.
static CUstream streams[2];
static CUfunction function;

static CUgraph capture(int side)
{
    static auto begin = ENTRY(cuStreamBeginCapture);
    static auto launch = ENTRY(cuLaunchKernel);
    static auto end = ENTRY(cuStreamEndCapture);
    CUgraph graph;
    CHECK(begin[side](streams[side], CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
    for (int i = 0; i < NODES; i++)
        launch[side](function, 1056, 1, 1, 128, 1, 1, 0, streams[side], 0, 0);
    CHECK(end[side](streams[side], &graph));
    return graph;
}

static std::vector<Row> graph_rows()
{
    auto destroy = ENTRY(cuGraphDestroy);
    auto update = ENTRY(cuGraphExecUpdate);
    auto launch = ENTRY(cuGraphLaunch);
    std::array<CUgraphExec, 2> graphs;
    for (int side : {0, 1})
        CHECK(ENTRY(cuGraphInstantiateWithFlags)[side](&graphs[side], capture(side), 0));
    auto recapture = [=](int side) {
        CUgraphExecUpdateResultInfo result;
        CUgraph graph = capture(side);
        CHECK(update[side](graphs[side], graph, &result));
        destroy[side](graph);
    };
    return {{"a capture of 100 launches", [=](int side) { destroy[side](capture(side)); }, 100},
            {"the same, and cuGraphExecUpdate", recapture, 100},
            {"cuGraphLaunch", [=](int side) { launch[side](graphs[side], streams[side]); }, 100}};
}

static std::vector<Row> copy_rows()
{
    auto up = ENTRY(cuMemcpyHtoDAsync);
    auto any = ENTRY(cuMemcpyAsync);
    auto down = ENTRY(cuMemcpyDtoH);
    auto fill = ENTRY(cuMemsetD8Async);
    CUdeviceptr device;
    void *host;
    CHECK(cuMemAlloc(&device, 512));
    CHECK(cuMemAllocHost(&host, 256));
    return {{"an asynchronous upload",
             [=](int side) { up[side](device, host, 256, streams[side]); }, 300},
            {"a copy within the device",
             [=](int side) { any[side](device, device + 256, 256, streams[side]); }, 300},
            {"a memset", [=](int side) { fill[side](device, 0, 256, streams[side]); }, 300},
            {"a blocking download", [=](int side) { down[side](host, device, 4); }, 200}};
}

static std::vector<Row> wait_rows()
{
    auto sync = ENTRY(cuStreamSynchronize);
    auto record = ENTRY(cuEventRecord);
    auto wait = ENTRY(cuStreamWaitEvent);
    auto query = ENTRY(cuEventQuery);
    auto make = ENTRY(cuEventCreate);
    auto destroy = ENTRY(cuEventDestroy);
    CUevent event;
    CHECK(make[1](&event, CU_EVENT_DISABLE_TIMING));
    auto cycle = [=](int side) {
        CUevent made;
        make[side](&made, CU_EVENT_DISABLE_TIMING);
        destroy[side](made);
    };
    return {{"a wait for an idle stream", [=](int side) { sync[side](streams[side]); }, 300},
            {"cuEventRecord", [=](int side) { record[side](event, streams[side]); }, 300},
            {"cuStreamWaitEvent", [=](int side) { wait[side](streams[side], event, 0); }, 300},
            {"cuEventQuery", [=](int side) { query[side](event); }, 300},
            {"an event made and destroyed", cycle, 300}};
}

static std::vector<Row> resource_rows()
{
    auto take = ENTRY(cuMemAllocAsync);
    auto give = ENTRY(cuMemFreeAsync);
    auto allocate = ENTRY(cuMemAlloc);
    auto release = ENTRY(cuMemFree);
    auto load = ENTRY(cuModuleLoadData);
    auto unload = ENTRY(cuModuleUnload);
    std::string cubin =
        cubin_of(".version 7.0\n.target sm_70\n.address_size 64\n.visible .entry k() { ret; }");
    auto pooled = [=](int side) {
        CUdeviceptr memory;
        CHECK(take[side](&memory, 4096, streams[side]));
        give[side](memory, streams[side]);
    };
    auto plain = [=](int side) {
        CUdeviceptr memory;
        CHECK(allocate[side](&memory, 4096));
        release[side](memory);
    };
    auto module = [=](int side) {
        CUmodule loaded;
        CHECK(load[side](&loaded, cubin.data()));
        unload[side](loaded);
    };
    // While the pool holds this, it keeps its memory at a wait.
    CUdeviceptr kept;
    CHECK(cuMemAllocAsync(&kept, 4096, streams[0]));
    return {{"memory from a pool, and back", pooled, 300},
            {"cuMemAlloc and cuMemFree", plain, 100},
            {"a module loaded and unloaded", module, 20}};
}

static auto on_side(const Row &row, int side)
{
    return batches_of([&row, side](int) { row.call(side); });
}

static double plain_ns(const Row &row)
{
    std::vector<double> times(21);
    for (double &ns : times) {
        ns = on_side(row, 0)(0);
        CHECK(cudaDeviceSynchronize());
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

int main(int, char **words)
{
    if (ENTRY(cuLaunchKernel)[0] == ENTRY(cuLaunchKernel)[1]) {
        std::fprintf(stderr, "usage: LD_PRELOAD=libwarplint.so %s\n", words[0]);
        return 2;
    }
    CHECK(cudaFree(nullptr));
    CHECK(cudaGetFuncBySymbol(&function, reinterpret_cast<void *>(nothing)));
    for (int side : {0, 1})
        CHECK(ENTRY(cuStreamCreate)[side](&streams[side], CU_STREAM_NON_BLOCKING));
    std::vector<Row> rows;
    for (auto family : {graph_rows, copy_rows, wait_rows, resource_rows})
        for (const Row &row : family())
            rows.push_back(row);
    print_heading();
    for (const Row &row : rows)
        compare(row.name, row.pairs, on_side(row, 0), on_side(row, 1), 4);

    // Switching CUPTI off does not undo its cost, so this is a median before against one after.
    std::vector<double> before;
    for (const Row &row : rows)
        before.push_back(plain_ns(row));
    start_cupti({CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                 CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_DRIVER});
    std::printf("CUPTI's tracing of kernels, copies and calls, instead of warplint\n");
    for (size_t i = 0; i < rows.size(); i++)
        std::printf("%-44s %6.0f %8.0f\n", rows[i].name, before[i], plain_ns(rows[i]) - before[i]);
}
