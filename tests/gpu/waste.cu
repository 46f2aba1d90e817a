// Loops that waste time or leak. The arguments are a loop's name, and faulty or fixed.
// With none, it lists the names.
// A line that ends with "blame NAME" is the one that the top finding of that loop must name.
#include <cuda.h>
#include <functional>
#include <map>
#include <string>

#include "kernels/common.h"

#ifdef WITH_LIBRARIES
#include <cublas_v2.h>
#include <cufft.h>
#include <nvrtc.h>
#endif

namespace
{

const int blocks = 1056, items = 4 << 20, bytes = 4 * items;
bool faulty;
float *data, *pinned;
cudaStream_t stream;

const char module_text[] =
    ".version 7.0\n.target sm_75\n.address_size 64\n.entry nothing() { ret; }";

void launch(int rounds, cudaStream_t on = stream)
{
    work<<<blocks, 256, 0, on>>>(data, rounds);
}

// The steps that warm up are few, since the findings cover them too.
void time_steps(int count, const std::function<void()> &step)
{
    double start = 0;
    for (int i = -1; i < count; i++) {
        if (i == 0) {
            CHECK(cudaDeviceSynchronize());
            start = now_us();
        }
        step();
    }
    CHECK(cudaDeviceSynchronize());
    print_time_since(start);
}

void launch_from(CUmodule module)
{
    CUfunction function;
    CHECK(cuModuleGetFunction(&function, module, "nothing"));
    CHECK(cuLaunchKernel(function, blocks, 1, 1, 256, 1, 1, 0, stream, nullptr, nullptr));
    launch(4000);
}

#ifdef WITH_LIBRARIES
void handle()
{
    cublasHandle_t handle = nullptr;
    const float one = 1;
    time_steps(2000, [&] {
        if (!handle)
            CHECK(cublasCreate(&handle)); // blame handle
        CHECK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 64, 64, 64, &one, data, 64, data, 64,
                          &one, data + 4096, 64));
        if (faulty) {
            CHECK(cublasDestroy(handle));
            handle = nullptr;
        }
    });
}

void plan()
{
    cufftHandle plan;
    bool is_made = false;
    auto *values = reinterpret_cast<cufftComplex *>(data);
    time_steps(1500, [&] {
        if (!is_made)
            CHECK(cufftPlan1d(&plan, 4096, CUFFT_C2C, 256)); // blame plan
        CHECK(cufftExecC2C(plan, values, values + items / 4, CUFFT_FORWARD));
        is_made = !faulty || cufftDestroy(plan) != CUFFT_SUCCESS;
    });
}

void compiling()
{
    CUmodule module = nullptr;
    int step = 0;
    time_steps(20, [&] {
        if (faulty || !module) {
            std::string source = "extern \"C\" __global__ void nothing() { if (threadIdx.x == " +
                                 std::to_string(1000 + step++) + ") __trap(); }";
            nvrtcProgram program;
            std::vector<char> ptx(1 << 16);
            CHECK(nvrtcCreateProgram(&program, source.c_str(), nullptr, 0, nullptr, nullptr));
            CHECK(nvrtcCompileProgram(program, 0, nullptr));
            CHECK(nvrtcGetPTX(program, ptx.data()));
            CHECK(nvrtcDestroyProgram(&program));
            CHECK(cuModuleLoadData(&module, ptx.data())); // blame compiling
        }
        launch_from(module);
    });
}

void sgemm()
{
    cublasHandle_t handle;
    const float one = 1, zero = 0;
    float *a = device_floats(items), *product = device_floats(items);
    CHECK(cublasCreate(&handle));
    CHECK(cublasSetMathMode(handle, faulty ? CUBLAS_DEFAULT_MATH : CUBLAS_TF32_TENSOR_OP_MATH));
    const auto op = CUBLAS_OP_N;
    const int n = 2048;
    time_steps(1000, [&] {
        cublasSgemm(handle, op, op, n, n, n, &one, a, n, a, n, &zero, product, n); // blame sgemm
    });
}
#endif

void graph()
{
    cudaGraphExec_t kept = nullptr;
    time_steps(1000, [&] {
        cudaGraph_t graph;
        cudaGraphExecUpdateResultInfo info;
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        for (int layer = 0; layer < 100; layer++)
            work<<<264, 256, 0, stream>>>(data, 1);
        CHECK(cudaStreamEndCapture(stream, &graph));
        if (kept)
            CHECK(cudaGraphExecUpdate(kept, graph, &info));
        else
            CHECK(cudaGraphInstantiate(&kept, graph)); // blame graph
        CHECK(cudaGraphLaunch(kept, stream));
        CHECK(cudaStreamSynchronize(stream));
        CHECK(cudaGraphDestroy(graph));
        if (faulty) {
            CHECK(cudaGraphExecDestroy(kept));
            kept = nullptr;
        }
    });
}

void module()
{
    CUmodule module = nullptr;
    time_steps(1500, [&] {
        if (!module)
            CHECK(cuModuleLoadData(&module, module_text)); // blame module
        launch_from(module);
        if (faulty) {
            CHECK(cuModuleUnload(module));
            module = nullptr;
        }
    });
}

void streams()
{
    std::vector<cudaStream_t> parts(4);
    time_steps(6000, [&] {
        for (cudaStream_t &part : parts)
            if (!part)
                CHECK(cudaStreamCreate(&part)); // blame streams
        for (size_t i = 0; i < parts.size(); i++)
            work<<<blocks, 256, 0, parts[i]>>>(data + i * items / 4, 300);
        for (size_t i = 0; faulty && i < parts.size(); i++) {
            CHECK(cudaStreamDestroy(parts[i]));
            parts[i] = nullptr;
        }
    });
}

void events()
{
    std::vector<cudaEvent_t> marks(128);
    time_steps(10000, [&] {
        for (cudaEvent_t &mark : marks)
            if (!mark)
                CHECK(cudaEventCreateWithFlags(&mark, cudaEventDisableTiming)); // blame events
        launch(1000);
        CHECK(cudaEventRecord(marks[0], stream));
        for (size_t i = 0; faulty && i < marks.size(); i++) {
            CHECK(cudaEventDestroy(marks[i]));
            marks[i] = nullptr;
        }
    });
}

void registering()
{
    std::vector<float> input(items, 1);
    bool is_registered = false;
    time_steps(300, [&] {
        if (!is_registered)
            CHECK(cudaHostRegister(input.data(), bytes, 0)); // blame registering
        CHECK(cudaMemcpyAsync(data, input.data(), bytes, cudaMemcpyHostToDevice, stream));
        launch(4000);
        CHECK(cudaStreamSynchronize(stream));
        is_registered = !faulty || cudaHostUnregister(input.data()) != cudaSuccess;
    });
}

void pool()
{
    cudaMemPool_t pool;
    uint64_t kept = faulty ? 0 : UINT64_MAX;
    CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
    CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept));
    time_steps(700, [&] {
        float *scratch;
        CHECK(cudaMallocAsync(&scratch, 4 * bytes, stream)); // blame pool
        work<<<items / 64, 256, 0, stream>>>(scratch, 800);
        CHECK(cudaFreeAsync(scratch, stream));
        CHECK(cudaStreamSynchronize(stream));
    });
}

// A thousand rows of 256 bytes, one by one or all at once.
void time_rows(const std::function<void(int, int)> &move)
{
    time_steps(100, [&] {
        for (int row = 0; row < (faulty ? 1000 : 1); row++)
            move(row * 64, faulty ? 256 : 256000);
        launch(100000);
    });
}

void tiny_uploads()
{
    time_rows([](int at, int size) {
        cudaMemcpyAsync(data + at, pinned, size, cudaMemcpyDefault, stream); // blame tiny_uploads
    });
}

void tiny_blocking()
{
    time_rows([](int at, int size) {
        CHECK(cudaMemcpy(data + at, pinned, size, cudaMemcpyDefault)); // blame tiny_blocking
    });
}

void tiny_memsets()
{
    time_rows([](int at, int size) {
        CHECK(cudaMemsetAsync(data + at, 0, size, stream)); // blame tiny_memsets
    });
}

void queue()
{
    std::vector<cudaStream_t> two = new_streams(2);
    int each = 50;
    time_steps(2, [&] {
        for (int i = 0; i < 2 * each; i++) {
            int s = faulty ? i / each : i % 2;
            work<<<132, 128, 0, two[s]>>>(data + s * items / 2, 25000); // blame queue
        }
        CHECK(cudaDeviceSynchronize());
        each = 4000;
    });
}

void managed()
{
    float *host = pinned;
    if (faulty)
        CHECK(cudaMallocManaged(&host, bytes)); // blame managed
    std::memset(host, 0, bytes);
    time_steps(80, [&] {
        for (int i = 0; i < items; i += 1024)
            host[i] += 1;
        if (!faulty)
            CHECK(cudaMemcpyAsync(data, host, bytes, cudaMemcpyHostToDevice));
        work<<<items / 256, 256>>>(faulty ? host : data, 4000);
        if (!faulty)
            CHECK(cudaMemcpyAsync(host, data, bytes, cudaMemcpyDeviceToHost));
        CHECK(cudaDeviceSynchronize());
    });
}

void pageable()
{
    std::vector<float> input(items, 1);
    time_steps(150, [&] {
        if (faulty)
            CHECK(cudaMemcpy(data, input.data(), bytes, cudaMemcpyDefault)); // blame pageable
        else
            CHECK(cudaMemcpyAsync(data, pinned, bytes, cudaMemcpyDefault));
        launch(4000, nullptr);
    });
}

void overlap()
{
    std::vector<cudaStream_t> two = new_streams(2);
    std::vector<float *> halves = device_slices(2, items);
    int step = 0;
    time_steps(500, [&] {
        int s = step++ % 2;
        if (faulty)
            CHECK(cudaMemcpy(halves[s], pinned, bytes, cudaMemcpyDefault)); // blame overlap
        else
            CHECK(cudaMemcpyAsync(halves[s], pinned, bytes, cudaMemcpyDefault, two[s]));
        work<<<items / 256, 256, 0, faulty ? nullptr : two[s]>>>(halves[s], 2500);
    });
}

// The time includes that of pinning the memory.
void one_upload()
{
    const size_t size = size_t{1} << 31;
    std::vector<char> input(size, 1);
    void *device;
    CHECK(cudaMalloc(&device, size));
    double start = now_us();
    if (faulty) {
        CHECK(cudaMemcpy(device, input.data(), size, cudaMemcpyHostToDevice)); // blame one_upload
    } else {
        CHECK(cudaHostRegister(input.data(), size, 0));
        CHECK(cudaMemcpyAsync(device, input.data(), size, cudaMemcpyHostToDevice));
    }
    launch(400000, nullptr);
    CHECK(cudaDeviceSynchronize());
    print_time_since(start);
}

// Steps that are long enough for what they make to cost next to nothing.
void time_leak(const std::function<void()> &make)
{
    bool is_made = false;
    time_steps(200, [&] {
        if (faulty || !is_made)
            make();
        is_made = true;
        launch(100000);
    });
}

void leak_memory()
{
    void *memory;
    time_leak([&] { CHECK(cudaMalloc(&memory, 4 << 20)); }); // blame leak_memory
}

void leak_pinned()
{
    void *memory;
    time_leak([&] { CHECK(cudaMallocHost(&memory, 1 << 20)); }); // blame leak_pinned
}

void leak_pooled()
{
    void *memory;
    time_leak([&] { CHECK(cudaMallocAsync(&memory, 16 << 20, stream)); }); // blame leak_pooled
}

void leak_streams()
{
    cudaStream_t made;
    time_leak([&] { CHECK(cudaStreamCreate(&made)); }); // blame leak_streams
}

void leak_events()
{
    std::vector<cudaEvent_t> marks(50);
    time_leak([&] {
        for (cudaEvent_t &mark : marks)
            CHECK(cudaEventCreate(&mark)); // blame leak_events
    });
}

void leak_graphs()
{
    cudaGraph_t graph;
    time_leak([&] {
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        launch(1);
        CHECK(cudaStreamEndCapture(stream, &graph)); // blame leak_graphs
    });
}

void leak_modules()
{
    CUmodule module;
    time_leak([&] { CHECK(cuModuleLoadData(&module, module_text)); }); // blame leak_modules
}

// clang-format off
#define LOOP(name) {#name, name}
// clang-format on
const std::map<std::string, void (*)()> loops = {
#ifdef WITH_LIBRARIES
    LOOP(handle),       LOOP(plan),         LOOP(compiling),    LOOP(sgemm),
#endif
    LOOP(graph),        LOOP(module),       LOOP(streams),      LOOP(events),
    LOOP(registering),  LOOP(pool),         LOOP(tiny_uploads), LOOP(tiny_blocking),
    LOOP(tiny_memsets), LOOP(queue),        LOOP(managed),      LOOP(pageable),
    LOOP(overlap),      LOOP(one_upload),   LOOP(leak_memory),  LOOP(leak_pinned),
    LOOP(leak_pooled),  LOOP(leak_streams), LOOP(leak_events),  LOOP(leak_graphs),
    LOOP(leak_modules)};

} // namespace

int main(int count, char **words)
{
    if (count == 1) {
        for (const auto &loop : loops)
            std::puts(loop.first.c_str());
        return 0;
    }
    faulty = wants_fault(count - 1, words + 1);
    data = device_floats(items);
    CHECK(cudaMallocHost(&pinned, bytes));
    std::memset(pinned, 0, bytes);
    stream = new_stream();
    loops.at(words[1])();
}
