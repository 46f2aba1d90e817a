// The time that the preloaded shim adds to a launch. A launch's own time wanders by far more than
// that, so one process alternates short batches through the shim and past it, and takes the mean of
// the differences. The mean, unlike the median, includes the shim's occasional slow work.
#include <cmath>
#include <cuda.h>
#include <cupti.h>
#include <dlfcn.h>
#include <functional>

#include "kernels/common.h"

constexpr int BATCH = 512; // fewer than fill the GPU's queue

using Launch = decltype(&cuLaunchKernel);
using Batch = std::function<double()>;

__global__ void nothing()
{
}

static void *past_the_shim(const char *library, const char *name)
{
    void *real = dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.2.5");
    real = real ? real : dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.17");
    return reinterpret_cast<decltype(&dlsym)>(real)(dlopen(library, RTLD_NOW), name);
}

template <typename One> Batch batch_of(One one)
{
    return [one] {
        double start = now_us();
        for (int i = 0; i < BATCH; i++)
            one(i);
        double ns = (now_us() - start) * 1000 / BATCH;
        CHECK(cudaDeviceSynchronize());
        return ns;
    };
}

// The outer hundredths are the machine's interruptions, and are left out.
static void compare(const char *what, int pairs, const Batch &without, const Batch &with)
{
    std::vector<double> added;
    double base = 0;
    with();
    for (int i = 0; i < pairs; i++) {
        double first = i % 2 ? with() : without(), second = i % 2 ? without() : with();
        added.push_back(i % 2 ? first - second : second - first);
        base += (i % 2 ? second : first) / pairs;
    }
    std::sort(added.begin(), added.end());
    added = {added.begin() + pairs / 100, added.end() - pairs / 100};
    double mean = 0, variance = 0;
    for (double one : added)
        mean += one / added.size();
    for (double one : added)
        variance += (one - mean) * (one - mean) / (added.size() - 1);
    std::printf("%-44s %6.0f %8.1f +- %.1f\n", what, base, mean,
                1.96 * std::sqrt(variance / added.size()));
}

static void CUPTIAPI lend_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *size = 1 << 20;
    *buffer = static_cast<uint8_t *>(std::malloc(*size));
    *most_records = 0;
}

static void CUPTIAPI drop_buffer(CUcontext, uint32_t, uint8_t *buffer, size_t, size_t)
{
    std::free(buffer);
}

static void compare_cupti(const Batch &plain)
{
    CHECK(cuptiActivityRegisterCallbacks(lend_buffer, drop_buffer));
    compare("CUPTI kernel activity, instead of warplint", 100, plain, [&] {
        CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
        plain();
        double ns = plain();
        CHECK(cuptiActivityDisable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
        return ns;
    });
}

int main(int count, char **words)
{
    int pairs = count > 1 ? std::atoi(words[1]) : 1500;
    cudaDeviceProp gpu;
    cudaFunction_t function;
    cudaStream_t streams[4];
    CHECK(cudaGetDeviceProperties(&gpu, 0));
    CHECK(cudaGetFuncBySymbol(&function, reinterpret_cast<void *>(nothing)));
    for (cudaStream_t &stream : streams)
        CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    auto plain = reinterpret_cast<Launch>(past_the_shim("libcuda.so.1", "cuLaunchKernel"));
    auto linted =
        reinterpret_cast<Launch>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuLaunchKernel"));
    if (plain == linted || pairs < 2) {
        std::fprintf(stderr, "usage: LD_PRELOAD=libwarplint.so %s [PAIRS]\n", words[0]);
        return 2;
    }
    auto on_legacy = [&](Launch launch) {
        return batch_of([=](int) { launch(function, 132, 1, 1, 128, 1, 1, 0, 0, 0, 0); });
    };
    auto on_streams = [&](Launch launch) {
        return batch_of(
            [=](int i) { launch(function, 1 + i, 1, 1, 128, 1, 1, 0, streams[i % 4], 0, 0); });
    };
    using Runtime = cudaError_t (*)(const void *, dim3, dim3, void **, size_t, cudaStream_t);
    auto by_runtime = [&](Runtime launch) {
        return batch_of([=](int) { launch(reinterpret_cast<void *>(nothing), 132, 128, 0, 0, 0); });
    };

    std::printf("%s; %d pairs of %d launches; ns a launch, with the 95%% interval\n", gpu.name,
                pairs, BATCH);
    std::printf("%-44s %6s %8s\n", "", "plain", "added");
    compare("control: plain against plain", pairs, on_legacy(plain), on_legacy(plain));
    compare("legacy stream", pairs, on_legacy(plain), on_legacy(linted));
    compare("four streams, a new grid at each launch", pairs, on_streams(plain),
            on_streams(linted));
    compare("a shared runtime's label, on top", pairs,
            by_runtime(reinterpret_cast<Runtime>(dlsym(RTLD_DEFAULT, "cudaLaunchKernel"))),
            by_runtime(cudaLaunchKernel));
    compare_cupti(on_legacy(plain));
}
