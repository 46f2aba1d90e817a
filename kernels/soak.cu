// Many threads launch, capture and replay, while streams, graphs, shapes and the threads themselves
// come and go. Runs for the given seconds, and prints its resident memory ten times on the way.
#include <atomic>
#include <random>
#include <thread>
#include <unistd.h>

#include "kernels/common.h"

constexpr int THREADS = 12, JOBS_A_THREAD = 40;

static std::atomic<unsigned long long> direct, in_graphs, captures, streams_made, threads_made;
static unsigned long long *kernels_run;

template <int N> __global__ void tally(unsigned long long *count)
{
    if (thread_index() == 0)
        atomicAdd(count, 1);
}

static void launch_some(std::mt19937 &random, cudaStream_t stream, int count)
{
    void (*const kernels[])(unsigned long long *) = {tally<0>, tally<1>, tally<2>, tally<3>};
    while (count--)
        kernels[random() %
                4]<<<1 + random() % 600, 8 + random() % 32 * 8, random() % 4 * 1024, stream>>>(
            kernels_run);
    CHECK(cudaGetLastError());
}

static void replay_a_capture(std::mt19937 &random, cudaStream_t stream)
{
    int nodes = 1 + random() % 20, replays = 1 + random() % 10;
    cudaGraphExec_t graph = captured(stream, [&] { launch_some(random, stream, nodes); });
    for (int i = 0; i < replays; i++)
        CHECK(cudaGraphLaunch(graph, stream));
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaGraphExecDestroy(graph));
    in_graphs += nodes * replays;
    captures++;
}

// Captures are global, so that one careless call from any of the shim's code would end them. This
// thread's own waits would too, but for its mode.
static void live_a_while(unsigned seed)
{
    std::mt19937 random(seed);
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    CHECK(cudaThreadExchangeStreamCaptureMode(&mode));
    for (int job = 0; job < JOBS_A_THREAD; job++) {
        cudaStream_t stream = new_stream(cudaStreamNonBlocking, -int(random() % 2));
        int count = random() % 400;
        launch_some(random, stream, count);
        if (random() % 4 == 0)
            replay_a_capture(random, stream);
        CHECK(cudaStreamSynchronize(stream));
        CHECK(cudaStreamDestroy(stream));
        direct += count;
        streams_made++;
    }
}

static long resident_kib()
{
    long pages = 0;
    FILE *file = std::fopen("/proc/self/statm", "r");
    CHECK(!file || std::fscanf(file, "%*d %ld", &pages) != 1);
    std::fclose(file);
    return pages * sysconf(_SC_PAGESIZE) / 1024;
}

int main(int count, char **words)
{
    int seconds = count == 2 ? std::atoi(words[1]) : 0;
    if (seconds < 1) {
        std::fprintf(stderr, "usage: %s SECONDS\n", words[0]);
        return 2;
    }
    CHECK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
    CHECK(cudaMalloc(&kernels_run, sizeof(*kernels_run)));
    CHECK(cudaMemset(kernels_run, 0, sizeof(*kernels_run)));
    CHECK(cudaDeviceSynchronize());
    std::atomic<bool> going{true};
    std::vector<std::thread> places;
    for (int i = 0; i < THREADS; i++)
        places.emplace_back([&] {
            while (going)
                std::thread(live_a_while, ++threads_made).join();
        });
    for (int tenth = 0; tenth < 10; tenth++) {
        std::this_thread::sleep_for(std::chrono::milliseconds(seconds * 100));
        std::printf("resident_kib %ld\n", resident_kib());
    }
    going = false;
    for (std::thread &place : places)
        place.join();
    unsigned long long run;
    CHECK(cudaMemcpy(&run, kernels_run, sizeof(run), cudaMemcpyDeviceToHost));
    std::printf("direct %llu\nin_graphs %llu\ncaptures %llu\nstreams %llu\nthreads %llu\n",
                direct.load(), in_graphs.load(), captures.load(), streams_made.load(),
                threads_made.load());
    CHECK(run != direct + in_graphs);
}
