// CUPTI's account of a process, for CUDA_INJECTION64_PATH. At exit it writes ORACLE_FILE.PID. The
// first line has the nanoseconds from the first work to the last, those in which some kernel, graph
// or copy ran, and those of graphs. Then each kernel has a line: launches outside graphs, launches
// inside them, nanoseconds outside them and inside them, and the symbol.
//
// If ORACLE_GAPS names a file, that gets a line for each gap in the timeline: its start and its
// end, in seconds of the monotonic clock.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cupti.h>
#include <map>
#include <mutex>
#include <string>
#include <unistd.h>
#include <vector>

struct Totals {
    unsigned long long direct, in_graphs, ns, graph_ns;
};

using Span = std::pair<uint64_t, uint64_t>;

static std::mutex lock;
static auto &kernels = *new std::map<std::string, Totals>;
static auto &spans = *new std::vector<Span>;
static auto &graph_launches = *new std::map<uint32_t, Span>;
static pid_t owner;
static bool wants_timeline;

static void CUPTIAPI lend_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *size = 4 << 20;
    *buffer = static_cast<uint8_t *>(std::malloc(*size));
    *most_records = 0;
}

// A graph launch is one piece of work, from its first node to its last.
template <typename Record> static void add_span(const CUpti_Activity *activity)
{
    auto record = reinterpret_cast<const Record *>(activity);
    Span span = {record->start, record->end};
    if (!wants_timeline || !span.first)
        return;
    if (!record->graphId) {
        spans.push_back(span);
        return;
    }
    Span &whole = graph_launches.try_emplace(record->correlationId, span).first->second;
    whole = {std::min(whole.first, span.first), std::max(whole.second, span.second)};
}

static void CUPTIAPI read_buffer(CUcontext, uint32_t, uint8_t *buffer, size_t, size_t used)
{
    std::lock_guard<std::mutex> guard(lock);
    CUpti_Activity *record = nullptr;
    while (cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS) {
        if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY)
            add_span<CUpti_ActivityMemcpy5>(record);
        if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET)
            add_span<CUpti_ActivityMemset4>(record);
        if (record->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
            continue;
        add_span<CUpti_ActivityKernel9>(record);
        auto kernel = reinterpret_cast<CUpti_ActivityKernel9 *>(record);
        Totals &totals = kernels[kernel->name];
        (kernel->graphId ? totals.in_graphs : totals.direct)++;
        (kernel->graphId ? totals.graph_ns : totals.ns) += kernel->end - kernel->start;
    }
    std::free(buffer);
}

static void write_timeline(FILE *file)
{
    uint64_t graph_ns = 0, busy_ns = 0, until = 0;
    for (const auto &[id, span] : graph_launches) {
        spans.push_back(span);
        graph_ns += span.second - span.first;
    }
    std::sort(spans.begin(), spans.end());
    for (const auto &[start, end] : spans) {
        busy_ns += std::max(end, until) - std::max(start, until);
        until = std::max(end, until);
    }
    std::fprintf(file, "%lu %lu %lu\n", spans.empty() ? 0 : until - spans[0].first, busy_ns,
                 graph_ns);
}

// After write_timeline, which sorts the spans.
static void write_gaps(const char *path)
{
    uint64_t cupti_now = 0, until = 0;
    cuptiGetTimestamp(&cupti_now);
    const std::chrono::duration<double> now = std::chrono::steady_clock::now().time_since_epoch();
    auto seconds = [&](uint64_t ns) {
        return now.count() - static_cast<int64_t>(cupti_now - ns) / 1e9;
    };
    FILE *file = std::fopen(path, "w");
    for (const auto &[start, end] : spans) {
        if (until && start > until)
            std::fprintf(file, "%.7f %.7f\n", seconds(until), seconds(start));
        until = std::max(end, until);
    }
    std::fclose(file);
}

static void write_totals()
{
    if (getpid() != owner)
        return;
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    std::string path = std::getenv("ORACLE_FILE") + ("." + std::to_string(owner));
    FILE *file = std::fopen(path.c_str(), "w");
    write_timeline(file);
    for (const auto &[name, totals] : kernels)
        std::fprintf(file, "%llu %llu %llu %llu %s\n", totals.direct, totals.in_graphs, totals.ns,
                     totals.graph_ns, name.c_str());
    std::fclose(file);
    if (const char *gaps = std::getenv("ORACLE_GAPS"))
        write_gaps(gaps);
}

// The timeline takes memory for each launch, so it is kept only with ORACLE_TIMELINE set.
extern "C" int InitializeInjection()
{
    owner = getpid();
    wants_timeline = std::getenv("ORACLE_TIMELINE");
    std::atexit(write_totals);
    return cuptiActivityRegisterCallbacks(lend_buffer, read_buffer) == CUPTI_SUCCESS &&
           cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) == CUPTI_SUCCESS &&
           (!wants_timeline || (cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY) == CUPTI_SUCCESS &&
                                cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMSET) == CUPTI_SUCCESS));
}
