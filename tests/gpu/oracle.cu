// CUPTI's account of a process, for CUDA_INJECTION64_PATH. At exit it writes ORACLE_FILE.PID, with
// a line for each kernel: launches outside graphs, launches inside them, nanoseconds outside them,
// and the symbol.
#include <cstdio>
#include <cstdlib>
#include <cupti.h>
#include <map>
#include <mutex>
#include <string>
#include <unistd.h>

struct Totals {
    unsigned long long direct, in_graphs, ns;
};

static std::mutex lock;
static auto &kernels = *new std::map<std::string, Totals>;
static pid_t owner;

static void CUPTIAPI lend_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *size = 4 << 20;
    *buffer = static_cast<uint8_t *>(std::malloc(*size));
    *most_records = 0;
}

static void CUPTIAPI read_buffer(CUcontext, uint32_t, uint8_t *buffer, size_t, size_t used)
{
    std::lock_guard<std::mutex> guard(lock);
    CUpti_Activity *record = nullptr;
    while (cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS) {
        if (record->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
            continue;
        auto kernel = reinterpret_cast<CUpti_ActivityKernel9 *>(record);
        Totals &totals = kernels[kernel->name];
        (kernel->graphId ? totals.in_graphs : totals.direct)++;
        totals.ns += kernel->graphId ? 0 : kernel->end - kernel->start;
    }
    std::free(buffer);
}

static void write_totals()
{
    if (getpid() != owner)
        return;
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    std::string path = std::getenv("ORACLE_FILE") + ("." + std::to_string(owner));
    FILE *file = std::fopen(path.c_str(), "w");
    for (const auto &[name, totals] : kernels)
        std::fprintf(file, "%llu %llu %llu %s\n", totals.direct, totals.in_graphs, totals.ns,
                     name.c_str());
    std::fclose(file);
}

extern "C" int InitializeInjection()
{
    owner = getpid();
    std::atexit(write_totals);
    return cuptiActivityRegisterCallbacks(lend_buffer, read_buffer) == CUPTI_SUCCESS &&
           cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) == CUPTI_SUCCESS;
}
