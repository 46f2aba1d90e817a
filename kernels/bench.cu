// The time that the preloaded shim adds to a launch. A launch's own time wanders by far more than
// that, so one process alternates short batches through the shim and past it, and takes the mean of
// the differences. The mean, unlike the median, includes the shim's occasional slow work.
#include <cmath>
#include <cuda.h>
#include <cupti.h>
#include <dlfcn.h>

#include "kernels/common.h"

constexpr int ROUND = 512; // launches between waits: fewer than fill the GPU's queue
constexpr int BATCH = 32;

using Launch = decltype(&cuLaunchKernel);

__global__ void nothing()
{
}

static void *past_the_shim(const char *library, const char *name)
{
    void *real = dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.2.5");
    real = real ? real : dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.17");
    return reinterpret_cast<decltype(&dlsym)>(real)(dlopen(library, RTLD_NOW), name);
}

template <typename One> double batch_ns(One one, int first)
{
    double start = now_us();
    for (int i = first; i < first + BATCH; i++)
        one(i);
    return (now_us() - start) * 1000 / BATCH;
}

// The outer hundredths are the machine's interruptions, and are left out.
static void print_row(const char *what, double base, std::vector<double> added)
{
    std::sort(added.begin(), added.end());
    added = {added.begin() + added.size() / 100, added.end() - added.size() / 100};
    double mean = 0, variance = 0;
    for (double one : added)
        mean += one / added.size();
    for (double one : added)
        variance += (one - mean) * (one - mean) / (added.size() - 1);
    std::printf("%-44s %6.0f %8.1f +- %.1f\n", what, base, mean,
                1.96 * std::sqrt(variance / added.size()));
}

// Rounds come in twos, with the order swapped, so that each side has every place in the queue.
template <typename One> void compare(const char *what, int pairs, One without, One with)
{
    const int batches = ROUND / BATCH;
    std::vector<double> added;
    double base = 0;
    for (int pair = -10; pair < pairs; pair++) {
        double sums[2] = {0, 0};
        for (int round = 0; round < 2; round++) {
            for (int batch = 0; batch < batches; batch++) {
                int side = (round + batch) % 2;
                sums[side] += batch_ns(side ? with : without, batch * BATCH) / batches;
            }
            CHECK(cudaDeviceSynchronize());
        }
        if (pair >= 0) {
            added.push_back(sums[1] - sums[0]);
            base += sums[0] / pairs;
        }
    }
    print_row(what, base, added);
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

template <typename One> std::vector<double> rounds_ns(One one)
{
    std::vector<double> rounds(200);
    for (double &ns : rounds) {
        for (int first = 0; first < ROUND; first += BATCH)
            ns += batch_ns(one, first) * BATCH / ROUND;
        CHECK(cudaDeviceSynchronize());
    }
    return rounds;
}

// Switching CUPTI off does not undo its cost, so this one is before against after.
template <typename One> void compare_cupti(One plain)
{
    std::vector<double> before = rounds_ns(plain);
    CHECK(cuptiActivityRegisterCallbacks(lend_buffer, drop_buffer));
    CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    std::vector<double> added = rounds_ns(plain);
    double base = 0;
    for (size_t i = 0; i < added.size(); i++) {
        added[i] -= before[i];
        base += before[i] / before.size();
    }
    print_row("CUPTI kernel activity, instead of warplint", base, added);
}

int main(int count, char **words)
{
    int pairs = count > 1 ? std::atoi(words[1]) : 1000;
    cudaDeviceProp gpu;
    cudaFunction_t function;
    cudaStream_t streams[6] = {};
    CHECK(cudaGetDeviceProperties(&gpu, 0));
    CHECK(cudaGetFuncBySymbol(&function, reinterpret_cast<void *>(nothing)));
    auto plain = reinterpret_cast<Launch>(past_the_shim("libcuda.so.1", "cuLaunchKernel"));
    auto linted =
        reinterpret_cast<Launch>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuLaunchKernel"));
    if (plain == linted || pairs < 2) {
        std::fprintf(stderr, "usage: LD_PRELOAD=libwarplint.so %s [PAIRS]\n", words[0]);
        return 2;
    }
    auto on_legacy = [&](Launch launch) {
        return [=](int) { launch(function, 132, 1, 1, 128, 1, 1, 0, 0, 0, 0); };
    };
    auto on_streams = [&](Launch launch) {
        return [=](int i) { launch(function, 1 + i, 1, 1, 128, 1, 1, 0, streams[i % 6], 0, 0); };
    };
    using Runtime = cudaError_t (*)(const void *, dim3, dim3, void **, size_t, cudaStream_t);
    auto by_runtime = [&](Runtime launch) {
        return [=](int) { launch(reinterpret_cast<void *>(nothing), 132, 128, 0, 0, 0); };
    };

    std::printf("%s; %d pairs of %d launches; ns a launch, with the 95%% interval\n", gpu.name,
                pairs, ROUND);
    std::printf("%-44s %6s %8s\n", "", "plain", "added");
    compare("control: plain against plain", pairs, on_legacy(plain), on_legacy(plain));
    compare("legacy stream", pairs, on_legacy(plain), on_legacy(linted));
    for (cudaStream_t &stream : streams)
        CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    compare("six streams, a new grid at each launch", pairs, on_streams(plain), on_streams(linted));
    compare("a shared runtime's label, on top", pairs,
            by_runtime(reinterpret_cast<Runtime>(dlsym(RTLD_DEFAULT, "cudaLaunchKernel"))),
            by_runtime(cudaLaunchKernel));
    compare_cupti(on_legacy(plain));
}
