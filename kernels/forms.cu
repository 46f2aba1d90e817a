// Every form of launch that the runtime has, over many configurations, threads and a device reset.
// With the argument "refusals", launches that each break one limit; with "abandon", a capture
// that ends with its stream.
#include <thread>

#include "kernels/common.h"

constexpr int ITEMS = 1024;

__global__ void add(float *data)
{
    if (threadIdx.x == 0)
        atomicAdd(&data[blockIdx.x % ITEMS], 1.0f);
}

template <int VALUES, int SHARED> __global__ void hungry(float *data, int rounds)
{
    __shared__ float tile[SHARED];
    float values[VALUES];
#pragma unroll
    for (int j = 0; j < VALUES; j++)
        values[j] = data[j];
    for (int i = 0; i < rounds; i++) {
#pragma unroll
        for (int j = 0; j < VALUES; j++)
            values[j] = values[j] * values[(j + 1) % VALUES] + tile[(i + j) % SHARED];
        tile[threadIdx.x % SHARED] = values[0];
    }
#pragma unroll
    for (int j = 0; j < VALUES; j++)
        if (rounds)
            data[j] = values[j];
}

template <int N> __global__ void __launch_bounds__(128) refused(float *data)
{
    data[0] += N;
}

template <typename... Types>
cudaError_t launch_with(cudaLaunchAttribute attribute, void (*kernel)(Types...), int blocks,
                        int shared, Types... arguments)
{
    cudaLaunchConfig_t config = {dim3(blocks), dim3(128), size_t(shared), nullptr, &attribute, 1};
    return cudaLaunchKernelEx(&config, kernel, arguments...);
}

static cudaLaunchAttribute cluster_of(unsigned size)
{
    cudaLaunchAttribute attribute = {cudaLaunchAttributeClusterDimension};
    attribute.val.clusterDim = {size, 1, 1};
    return attribute;
}

static int device_has(cudaDeviceAttr attribute)
{
    int value;
    CHECK(cudaDeviceGetAttribute(&value, attribute, 0));
    return value;
}

static void sweep(void (*kernel)(float *, int), float *data)
{
    cudaFuncAttributes facts;
    CHECK(cudaFuncGetAttributes(&facts, kernel));
    int most = device_has(cudaDevAttrMaxSharedMemoryPerBlockOptin) - int(facts.sharedSizeBytes);
    CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most));
    for (int carveout : {-1, 0, 10, 25, 50, 70, 100}) {
        CHECK(
            cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, carveout));
        for (int block : {1, 33, 64, 96, 180, 256, 416, 640, 1024})
            for (int shared : {0, 3000, 20000, most / 3, most})
                if (block <= facts.maxThreadsPerBlock)
                    kernel<<<300, block, shared>>>(data, 0);
    }
}

static void special_forms(float *data)
{
    void *arguments[] = {&data};
    CHECK(cudaLaunchKernel((void *)add, dim3(200), dim3(128), arguments, 0, cudaStreamPerThread));
    CHECK(cudaLaunchCooperativeKernel((void *)add, dim3(sm_count()), dim3(128), arguments));
    cudaLaunchAttribute carveout = {cudaLaunchAttributePreferredSharedMemoryCarveout};
    carveout.val.sharedMemCarveout = 25;
    CHECK(launch_with(carveout, add, 4096, 20000, data));
    if (!device_has(cudaDevAttrClusterLaunch))
        return;
    CHECK(cudaFuncSetAttribute(add, cudaFuncAttributeMaxDynamicSharedMemorySize, 90 << 10));
    for (unsigned size : {1, 2, 4, 8})
        for (int shared : {0, 90 << 10})
            CHECK(launch_with(cluster_of(size), add, 4096, shared, data));
    CHECK(launch_with(cluster_of(8), hungry<24, 8>, 4096, 200 << 10, data, 0));
}

static void on_a_thread(float *data)
{
    cudaStream_t stream;
    cudaEvent_t event;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaEventCreate(&event));
    for (int i = 0; i < 3000; i++)
        add<<<1 + i % 500, 128, 0, i % 3 ? stream : nullptr>>>(data);
    CHECK(cudaEventRecord(event, stream));
    CHECK(cudaEventSynchronize(event));
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaStreamDestroy(stream));
}

// Another thread launches and copies all the while, and captures begin with the shim's events
// pending.
static void capture_and_replay(float *data)
{
    cudaStream_t stream = new_stream(), other = new_stream();
    std::thread beside([&] {
        for (int i = 0; i < 20000; i++) {
            add<<<300, 32 + i % 8 * 32, 0, other>>>(data);
            if (i % 50 == 0)
                CHECK(cudaMemcpyAsync(data + ITEMS, data + ITEMS + 1, 4, cudaMemcpyDefault, other));
        }
    });
    for (int round = 0; round < 100; round++) {
        cudaGraphExec_t graph = captured(stream, [&] {
            for (int block : {96, 160, 224})
                add<<<300, block + round, 0, stream>>>(data);
            std::this_thread::sleep_for(std::chrono::microseconds(300));
        });
        for (int i = 0; i < 5; i++)
            CHECK(cudaGraphLaunch(graph, stream));
        CHECK(cudaStreamSynchronize(stream));
        CHECK(cudaGraphExecDestroy(graph));
    }
    beside.join();
}

static void build_and_update_graph(float *data)
{
    int rounds = 0;
    void *arguments[] = {&data, &rounds};
    cudaKernelNodeParams adding = {(void *)add, dim3(300), dim3(128), 0, arguments};
    cudaKernelNodeParams idle = {(void *)hungry<70, 8>, dim3(300), dim3(64), 0, arguments};
    cudaGraph_t graphs[2], child;
    cudaGraphNode_t nodes[2][2], inner;
    cudaGraphExec_t executable;
    CHECK(cudaGraphCreate(&child, 0));
    CHECK(cudaGraphAddKernelNode(&inner, child, nullptr, 0, &adding));
    for (int g = 0; g < 2; g++) {
        CHECK(cudaGraphCreate(&graphs[g], 0));
        CHECK(cudaGraphAddKernelNode(&nodes[g][0], graphs[g], nullptr, 0, g ? &idle : &adding));
        CHECK(cudaGraphAddChildGraphNode(&nodes[g][1], graphs[g], &nodes[g][0], 1, child));
    }
    CHECK(cudaGraphInstantiate(&executable, graphs[0]));
    auto replay = [&](int times) {
        while (times--)
            CHECK(cudaGraphLaunch(executable, nullptr));
    };
    replay(1);
    CHECK(cudaGraphExecKernelNodeSetParams(executable, nodes[0][0], &idle));
    replay(2);
    CHECK(cudaGraphExecKernelNodeSetParams(executable, nodes[0][0], &adding));
    CHECK(cudaGraphNodeSetEnabled(executable, nodes[0][0], 0));
    replay(4);
    CHECK(cudaGraphNodeSetEnabled(executable, nodes[0][0], 1));
    cudaGraphExecUpdateResultInfo result;
    CHECK(cudaGraphExecUpdate(executable, graphs[1], &result));
    replay(8);
}

static void abandon_a_capture(float *data)
{
    cudaStream_t stream = new_stream();
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    add<<<300, 128, 0, stream>>>(data);
    CHECK(cudaStreamDestroy(stream));
    add<<<300, 128>>>(data);
}

static void break_limits(float *data)
{
    refused<0><<<0, 128>>>(data);
    refused<1><<<dim3(1, 70000), 128>>>(data);
    refused<2><<<1, 2048>>>(data);
    refused<3><<<1, dim3(1, 1, 128)>>>(data);
    refused<4><<<1, 256>>>(data);
    refused<5><<<1, 128, 64 << 10>>>(data);
    refused<6><<<1, 128, 300 << 10>>>(data);
    launch_with(cluster_of(4), refused<7>, 6, 0, data);
    launch_with(cluster_of(16), refused<8>, 16, 0, data);
    void *arguments[] = {&data};
    cudaLaunchCooperativeKernel((void *)refused<9>, dim3(100000), dim3(128), arguments);
    hungry<150, 1><<<1, 512>>>(data, 0);
}

static float *zeros()
{
    float *data;
    CHECK(cudaMalloc(&data, (ITEMS + 2) * sizeof(float)));
    CHECK(cudaMemset(data, 0, ITEMS * sizeof(float)));
    CHECK(cudaDeviceSynchronize());
    return data;
}

int main(int count, char **words)
{
    float *data = zeros();
    if (count > 1) {
        (std::strcmp(words[1], "abandon") == 0 ? abandon_a_capture : break_limits)(data);
        print_result(data, ITEMS);
        return 0;
    }
    for (auto kernel : {hungry<24, 8>, hungry<34, 1000>, hungry<70, 8>, hungry<150, 5000>})
        sweep(kernel, data);
    special_forms(data);
    std::vector<std::thread> threads;
    for (int i = 0; i < 4; i++)
        threads.emplace_back(on_a_thread, data);
    for (std::thread &thread : threads)
        thread.join();
    capture_and_replay(data);
    build_and_update_graph(data);
    CHECK(cudaGetLastError());
    print_result(data, ITEMS);

    CHECK(cudaDeviceReset());
    data = zeros();
    on_a_thread(data);
    print_result(data, ITEMS);
}
