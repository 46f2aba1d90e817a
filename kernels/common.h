// What the CUDA programs share: error checks, data, checksums and timing.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#define CHECK(call) check(static_cast<int>(call), #call)

inline void check(int status, const char *call)
{
    if (status == 0)
        return;
    std::fprintf(stderr, "%s failed with error %d\n", call, status);
    std::exit(1);
}

inline bool wants_fault(int count, char **words)
{
    if (count != 2 ||
        (std::strcmp(words[1], "faulty") != 0 && std::strcmp(words[1], "fixed") != 0)) {
        std::fprintf(stderr, "usage: %s faulty|fixed\n", words[0]);
        std::exit(2);
    }
    return std::strcmp(words[1], "faulty") == 0;
}

inline int sm_count()
{
    int count;
    CHECK(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0));
    return count;
}

inline float *device_floats(int count)
{
    std::vector<float> values(count);
    for (int i = 0; i < count; i++)
        values[i] = static_cast<float>(i % 251) / 251;
    float *data;
    CHECK(cudaMalloc(&data, count * sizeof(float)));
    CHECK(cudaMemcpy(data, values.data(), count * sizeof(float), cudaMemcpyHostToDevice));
    return data;
}

// Equal pieces of one array, so that the first one's address serves for the whole.
inline std::vector<float *> device_slices(int slices, int count)
{
    float *data = device_floats(slices * count);
    std::vector<float *> starts(slices);
    for (int i = 0; i < slices; i++)
        starts[i] = data + i * count;
    return starts;
}

inline void print_result(const float *data, int count)
{
    std::vector<float> values(count);
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpy(values.data(), data, count * sizeof(float), cudaMemcpyDeviceToHost));
    double sum = 0;
    for (float value : values)
        sum += value;
    std::printf("result %.9g\n", sum);
}

inline double now_us()
{
    auto now = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double, std::micro>(now).count();
}

// A profile is cut to the span, which is in seconds of the monotonic clock.
inline void print_span(double us, double start)
{
    std::printf("time_us %.0f from %.6f to %.6f\n", us, start / 1e6, now_us() / 1e6);
}

inline void print_time_since(double start)
{
    print_span(now_us() - start, start);
}

template <typename Measure> void print_median(Measure measure, int runs = 101)
{
    std::vector<double> times(runs);
    double start = now_us();
    for (double &time : times) {
        time = measure();
        CHECK(cudaDeviceSynchronize());
    }
    std::sort(times.begin(), times.end());
    print_span(times[times.size() / 2], start);
}

// From the first call of `issue` to the end of all that it started.
template <typename Issue> void print_time(Issue issue, int runs = 101)
{
    print_median(
        [&] {
            double start = now_us();
            issue();
            CHECK(cudaDeviceSynchronize());
            return now_us() - start;
        },
        runs);
}

template <typename Issue> cudaGraphExec_t captured(cudaStream_t stream, Issue issue)
{
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    issue();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph));
    CHECK(cudaGraphDestroy(graph));
    return executable;
}

// Arithmetic that the compiler cannot shorten.
__device__ inline float churn(float x, int rounds)
{
    for (int i = 0; i < rounds; i++)
        x = x * 0.999f + 0.001f;
    return x;
}

__device__ inline int thread_index()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ inline int thread_count()
{
    return gridDim.x * blockDim.x;
}

inline cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking, int priority = 0)
{
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithPriority(&stream, flags, priority));
    return stream;
}

inline std::vector<cudaStream_t> new_streams(int count)
{
    std::vector<cudaStream_t> streams(count);
    std::generate(streams.begin(), streams.end(), [] { return new_stream(); });
    return streams;
}

// About 2 us for each thousand rounds, on as little of the GPU as it is given.
template <typename T> __global__ void work(T *data, int rounds)
{
    data[thread_index()] = churn(data[thread_index()], rounds);
}

// For a program whose fault is a build flag: a `// faulty flags:` line has it compiled twice.
#ifdef FAULTY_PART
#define VARIANT(name) name##_faulty
#else
#define VARIANT(name) name##_fixed
#endif
