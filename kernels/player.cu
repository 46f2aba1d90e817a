// Plays stream scripts (docs/kernels.md) through the CUDA runtime, each in a fresh context,
// and prints each one's wall time.
//
//   player [--trace] [--watch] [--wait] SCRIPT...
//
// --trace  also prints every call with its host time and CUPTI's channel, start and end
// --watch  acts as an observer would: records an event without timing after each piece of work,
//          and polls those events from a second thread
// --wait   before timing, and before exit, prints "# ready" and waits for a byte of input;
//          also prints how often the host lost its CPU, and its time in each call
#include <cuda_runtime.h>
#include <cupti.h>
#include <sys/resource.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <string>
#include <thread>
#include <vector>

extern "C" {
#include "analysis/gpu/script.h"
}

namespace
{

constexpr size_t COPY_BYTES = 1 << 20;
constexpr size_t CUPTI_BUFFER_BYTES = 1 << 20;

[[noreturn]] void fail(const std::string &where, const char *cause)
{
    fprintf(stderr, "player: %s: %s\n", where.c_str(), cause);
    exit(2);
}

void check(cudaError_t status, const char *call)
{
    if (status != cudaSuccess && status != cudaErrorNotReady)
        fail(call, cudaGetErrorString(status));
}

void check(CUptiResult status, const char *call)
{
    const char *cause = "unknown CUPTI error";
    if (status == CUPTI_SUCCESS)
        return;
    cuptiGetResultString(status, &cause);
    fail(call, cause);
}

#define CHECK(call) check(call, #call)

__device__ uint64_t device_ns()
{
    uint64_t ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
    return ns;
}

__global__ void spin(uint64_t ns)
{
    for (uint64_t start = device_ns(); device_ns() - start < ns;) {
    }
}

uint64_t host_ns()
{
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return uint64_t(now.tv_sec) * 1000000000 + uint64_t(now.tv_nsec);
}

struct Step {
    std::string text;
    script_line line;
    uint64_t host_ns;
};

uint64_t duration_ns(const script_line &line)
{
    return uint64_t(line.micros * 1000);
}

bool is_work(const script_line &line)
{
    return line.call == SCRIPT_ENQUEUE && line.op != OP_RECORD && line.op != OP_STAMP &&
           line.op != OP_WAIT;
}

std::vector<Step> read_script(const std::string &path)
{
    std::ifstream file(path);
    if (!file)
        fail(path, "cannot be read");
    std::vector<Step> steps;
    std::string text;
    for (int number = 1; std::getline(file, text); number++) {
        script_line line;
        if (const char *cause = script_parse(text.data(), text.size(), &line))
            fail(path + ":" + std::to_string(number), cause);
        text = text.substr(0, text.find_first_of("|#"));
        if (line.call != SCRIPT_NOTHING)
            steps.push_back({text.substr(0, text.find_last_not_of(" \t\r") + 1), line, 0});
    }
    return steps;
}

// What CUPTI saw, by correlation id. Ids rise with each call, so this is in script order.
struct Activity {
    uint32_t channel;
    uint64_t start_ns, end_ns;
};
std::map<uint32_t, Activity> activities;

template <typename Record> void keep(const CUpti_Activity *any)
{
    auto record = reinterpret_cast<const Record *>(any);
    activities[record->correlationId] = {record->channelID, record->start, record->end};
}

void CUPTIAPI lend_buffer(uint8_t **buffer, size_t *size, size_t *max_records)
{
    *buffer = static_cast<uint8_t *>(malloc(CUPTI_BUFFER_BYTES));
    *size = *buffer ? CUPTI_BUFFER_BYTES : 0;
    *max_records = 0;
}

void CUPTIAPI read_buffer(CUcontext, uint32_t, uint8_t *buffer, size_t, size_t filled)
{
    CUpti_Activity *record = nullptr;
    while (cuptiActivityGetNextRecord(buffer, filled, &record) == CUPTI_SUCCESS) {
        if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
            keep<CUpti_ActivityKernel9>(record);
        else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY)
            keep<CUpti_ActivityMemcpy5>(record);
        else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET)
            keep<CUpti_ActivityMemset4>(record);
    }
    free(buffer);
}

void start_cupti()
{
    CHECK(cuptiActivityRegisterTimestampCallback(host_ns));
    CHECK(cuptiActivityRegisterCallbacks(lend_buffer, read_buffer));
    CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY));
    CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMSET));
}

// Records an event after each piece of work and polls the unfinished ones until all are done.
class Watcher
{
  public:
    explicit Watcher(size_t capacity) : events(capacity)
    {
        for (cudaEvent_t &event : events)
            CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
        if (capacity)
            poller = std::thread([this] { poll(); });
    }

    ~Watcher()
    {
        stopping = true;
        if (poller.joinable())
            poller.join();
    }

    void follow(cudaStream_t stream)
    {
        if (recorded == events.size())
            return;
        CHECK(cudaEventRecord(events[recorded], stream));
        recorded++;
    }

  private:
    void poll()
    {
        std::vector<bool> done(events.size());
        while (!stopping) {
            for (size_t i = 0; i < recorded; i++)
                done[i] = done[i] || cudaEventQuery(events[i]) == cudaSuccess;
            std::this_thread::sleep_for(std::chrono::microseconds(20));
        }
    }

    std::vector<cudaEvent_t> events;
    std::atomic<size_t> recorded{0};
    std::atomic<bool> stopping{false};
    std::thread poller;
};

// Makes a script's calls. All but the streams is made first, outside the timed part, and
// resetting the device frees it.
class Player
{
  public:
    explicit Player(const std::vector<Step> &steps)
    {
        CHECK(cudaMallocHost(&pinned, COPY_BYTES));
        CHECK(cudaMalloc(&device, 2 * COPY_BYTES));
        for (const Step &step : steps)
            if (step.line.call == SCRIPT_ENQUEUE)
                prepare(step.line);
    }

    cudaStream_t stream(const script_line &line)
    {
        auto found = streams.find(line.stream);
        if (found == streams.end())
            fail("stream " + std::to_string(line.stream), "does not exist");
        return found->second;
    }

    void play(const script_line &line)
    {
        switch (line.call) {
        case SCRIPT_CREATE:
            return CHECK(cudaStreamCreateWithPriority(&streams[line.stream], line.non_blocking,
                                                      line.priority));
        case SCRIPT_DESTROY:
            CHECK(cudaStreamDestroy(stream(line)));
            streams.erase(line.stream);
            return;
        case SCRIPT_ENQUEUE:
            return enqueue(line, stream(line));
        case SCRIPT_SYNC:
            return CHECK(cudaStreamSynchronize(stream(line)));
        case SCRIPT_QUERY:
            return CHECK(cudaStreamQuery(stream(line)));
        case SCRIPT_EVSYNC:
            return CHECK(latest[line.event] ? cudaEventSynchronize(latest[line.event])
                                            : cudaSuccess);
        case SCRIPT_EVQUERY:
            return CHECK(latest[line.event] ? cudaEventQuery(latest[line.event]) : cudaSuccess);
        case SCRIPT_DEVSYNC:
            return CHECK(cudaDeviceSynchronize());
        case SCRIPT_SLEEP:
            // Spins, as a real sleep overshoots by more than the short pauses last.
            for (uint64_t end = host_ns() + duration_ns(line); host_ns() < end;) {
            }
            return;
        case SCRIPT_NOTHING:
            return;
        }
    }

  private:
    void prepare(const script_line &line)
    {
        if (line.op == OP_GRAPH && !graphs.count({line.stream, line.micros}))
            graphs[{line.stream, line.micros}] = make_graph(duration_ns(line));
        if ((line.op == OP_RECORD || line.op == OP_STAMP) && !events.count({line.event, line.op}))
            CHECK(cudaEventCreateWithFlags(&events[{line.event, line.op}],
                                           line.op == OP_RECORD ? cudaEventDisableTiming : 0));
    }

    static cudaGraphExec_t make_graph(uint64_t ns)
    {
        void *arguments[] = {&ns};
        cudaKernelNodeParams kernel = {(void *)spin, dim3(1), dim3(32), 0, arguments, nullptr};
        cudaGraph_t graph;
        cudaGraphNode_t node;
        cudaGraphExec_t executable;
        CHECK(cudaGraphCreate(&graph, 0));
        CHECK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &kernel));
        CHECK(cudaGraphInstantiate(&executable, graph));
        CHECK(cudaGraphDestroy(graph));
        return executable;
    }

    void enqueue(const script_line &line, cudaStream_t on)
    {
        switch (line.op) {
        case OP_KERNEL:
            spin<<<1, 32, 0, on>>>(duration_ns(line));
            return CHECK(cudaGetLastError());
        case OP_GRAPH:
            return CHECK(cudaGraphLaunch(graphs[{line.stream, line.micros}], on));
        case OP_COPY_IN:
            return CHECK(cudaMemcpyAsync(device, pinned, COPY_BYTES, cudaMemcpyDefault, on));
        case OP_COPY_OUT:
            return CHECK(cudaMemcpyAsync(pinned, device, COPY_BYTES, cudaMemcpyDefault, on));
        case OP_COPY_DEVICE:
            return CHECK(
                cudaMemcpyAsync(device + COPY_BYTES, device, COPY_BYTES, cudaMemcpyDefault, on));
        case OP_MEMSET:
            return CHECK(cudaMemsetAsync(device, 0, COPY_BYTES, on));
        case OP_RECORD:
        case OP_STAMP:
            latest[line.event] = events[{line.event, line.op}];
            return CHECK(cudaEventRecord(latest[line.event], on));
        case OP_WAIT:
            if (latest[line.event])
                CHECK(cudaStreamWaitEvent(on, latest[line.event]));
            return;
        }
    }

    char *pinned, *device;
    std::map<int64_t, cudaStream_t> streams = {{SCRIPT_LEGACY_STREAM, cudaStreamLegacy},
                                               {SCRIPT_PER_THREAD_STREAM, cudaStreamPerThread}};
    // A script may record one event number both with and without timing.
    std::map<std::pair<int64_t, stream_op>, cudaEvent_t> events;
    std::map<int64_t, cudaEvent_t> latest;
    // Launches of one graph wait for each other, so streams do not share one.
    std::map<std::pair<int64_t, double>, cudaGraphExec_t> graphs;
};

struct Interval {
    uint64_t start_ns, end_ns;
    long sleeps, preemptions;
};

// A script that opens with these two lines keeps the cost of the first launch out of its time.
size_t warm_up_length(const std::vector<Step> &steps)
{
    return steps.size() >= 2 && steps[0].text == "kernel 0 0" && steps[1].text == "devsync" ? 2 : 0;
}

// Starting CUDA is slow, so players start side by side, and then have the GPU one at a time.
void wait_for_turn()
{
    puts("# ready");
    fflush(stdout);
    getchar();
}

rusage thread_usage()
{
    rusage usage = {};
    getrusage(RUSAGE_THREAD, &usage);
    return usage;
}

Interval play_script(std::vector<Step> &steps, bool watch, bool wait)
{
    Player player(steps);
    Watcher watcher(watch ? steps.size() : 0);
    size_t first = warm_up_length(steps);
    for (size_t i = 0; i < first; i++)
        player.play(steps[i].line);
    if (wait)
        wait_for_turn();
    rusage before = thread_usage();
    uint64_t start_ns = host_ns();
    for (size_t i = first; i < steps.size(); i++) {
        steps[i].host_ns = host_ns();
        player.play(steps[i].line);
        if (watch && is_work(steps[i].line))
            watcher.follow(player.stream(steps[i].line));
    }
    CHECK(cudaDeviceSynchronize());
    uint64_t end_ns = host_ns();
    rusage after = thread_usage();
    return {start_ns, end_ns, after.ru_nvcsw - before.ru_nvcsw, after.ru_nivcsw - before.ru_nivcsw};
}

unsigned long micros_since(uint64_t origin_ns, uint64_t ns)
{
    return ns > origin_ns ? (ns - origin_ns) / 1000 : 0;
}

void print_trace(const std::vector<Step> &steps, uint64_t origin_ns)
{
    auto seen = activities.begin();
    for (const Step &step : steps) {
        printf("%s | host_us=%lu", step.text.c_str(), micros_since(origin_ns, step.host_ns));
        if (is_work(step.line)) {
            if (seen == activities.end())
                fail(step.text, "CUPTI has too few records");
            const Activity &activity = (seen++)->second;
            printf(" channel=%u start_us=%lu end_us=%lu", activity.channel,
                   micros_since(origin_ns, activity.start_ns),
                   micros_since(origin_ns, activity.end_ns));
        }
        putchar('\n');
    }
    if (seen != activities.end())
        fail("CUPTI", "has records of work that the script does not");
}

void print_header(const std::string &path)
{
    cudaDeviceProp gpu;
    CHECK(cudaGetDeviceProperties(&gpu, 0));
    printf("# %s: %s", path.c_str(), gpu.name);
    for (const char *name : {"CUDA_DEVICE_MAX_CONNECTIONS", "CUDA_DEVICE_MAX_COPY_CONNECTIONS"})
        if (const char *value = getenv(name))
            printf(", %s=%s", name, value);
    putchar('\n');
}

// The last call's time includes the final wait.
void print_calls(const std::vector<Step> &steps, uint64_t end_ns)
{
    for (size_t i = warm_up_length(steps); i < steps.size(); i++) {
        uint64_t next_ns = i + 1 < steps.size() ? steps[i + 1].host_ns : end_ns;
        printf(" | %s=%lu", steps[i].text.c_str(), micros_since(steps[i].host_ns, next_ns));
    }
}

void run(const std::string &path, bool trace, bool watch, bool wait)
{
    std::vector<Step> steps = read_script(path);
    Interval wall = play_script(steps, watch, wait);
    if (trace) {
        CHECK(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
        print_header(path);
        print_trace(steps, wall.start_ns);
        activities.clear();
    }
    printf("# wall_us=%lu", micros_since(wall.start_ns, wall.end_ns));
    if (wait) {
        printf(" sleeps=%ld preemptions=%ld", wall.sleeps, wall.preemptions);
        print_calls(steps, wall.end_ns);
    }
    putchar('\n');
    fflush(stdout);
}

} // namespace

int main(int argc, char **argv)
{
    bool trace = false, watch = false, wait = false;
    std::vector<std::string> paths;
    for (const std::string &argument : std::vector<std::string>(argv + 1, argv + argc)) {
        if (argument == "--trace")
            trace = true;
        else if (argument == "--watch")
            watch = true;
        else if (argument == "--wait")
            wait = true;
        else
            paths.push_back(argument);
    }
    if (paths.empty())
        fail("usage", "player [--trace] [--watch] SCRIPT...");
    if (trace)
        start_cupti();
    for (size_t i = 0; i < paths.size(); i++) {
        if (i > 0)
            CHECK(cudaDeviceReset());
        run(paths[i], trace, watch, wait);
    }
    if (wait)
        wait_for_turn();
}
