#include "analysis/rules/advice.h"

enum framework framework_for(const struct run *run, const struct site *site)
{
    if (!run->watch.has_python && !(site && site->place.python_file))
        return NATIVE;
    if (site && site->framework)
        return site->framework;
    return run->framework ? run->framework : PYTHON;
}

const char *advice_for(const struct advice *advice, const struct run *run, const struct site *site)
{
    enum framework framework = framework_for(run, site);
    if (advice->in[framework])
        return advice->in[framework];
    return framework != NATIVE && advice->in[PYTHON] ? advice->in[PYTHON] : advice->in[NATIVE];
}

uint64_t memory_of_gpu(const struct run *run, int ordinal)
{
    for (size_t i = 0; i < run->streams.gpu_count; i++)
        if (run->streams.gpus[i]->ordinal == ordinal)
            return run->streams.gpus[i]->memory_bytes;
    return 0;
}

struct trend stock_trend(const struct run *run, const struct stock *stock)
{
    return growth_trend(&stock->growth,
                        (struct level){.kernels = run_progress(run), .amount = stock->amount});
}

bool has_room_for_larger_batch(const struct run *run)
{
    for (const struct stock *stock = run->resources.stocks; stock; stock = stock->next) {
        uint64_t total = memory_of_gpu(run, stock->ordinal);
        if (total && (stock_trend(run, stock).amount ||
                      resources_bytes_in(&run->resources, ON_THE_GPU, stock->ordinal) * 2 > total))
            return false;
    }
    return !run->resources.has_run_out;
}

void offer_larger_batch(struct text *fix, const struct run *run)
{
    if (has_room_for_larger_batch(run))
        text_add(fix, ", or use a larger batch");
}

#define KEPT_ARRAYS                                                                             \
    [PYTHON] = "look for arrays that outlive their step, as in a list of results",              \
    [PYTORCH] = "look for tensors that outlive their step, as in a list or a running total of " \
                "losses; keep "                                                                 \
                ".item() or .detach().cpu() instead, and validate under torch.no_grad()"
#define KEPT_PINNED \
    [PYTHON] =      \
        "look for pinned memory that outlives its step, such as batches that are kept in a list"
#define KEPT_OBJECTS \
    [PYTHON] = "make the object once, before the loop, or drop each reference to it"
#define RISING_SIZES                                                                               \
    "this line asks for ever larger arrays, and the cache keeps the smaller ones, so pad them to " \
    "one size"
#define OR_KEPT "; if it still grows, look for arrays that outlive their step"
#define FREE_IT "free it with cudaFree, or allocate once and reuse the buffer"
#define RELEASE_IT "give it back with both cuMemUnmap and cuMemRelease"
#define FREE_IT_IN_ORDER "free it with cudaFreeAsync"

static const struct advice leak_fixes[RESOURCES] = {
    [RESOURCE_MEMORY] = {{FREE_IT, KEPT_ARRAYS}},
    [RESOURCE_MANAGED] = {{FREE_IT, KEPT_ARRAYS}},
    [RESOURCE_PINNED] = {{"free it with cudaFreeHost, or allocate once and reuse the buffer",
                          KEPT_PINNED}},
    [RESOURCE_PHYSICAL] = {{RELEASE_IT, KEPT_ARRAYS}},
    [RESOURCE_HOST_PHYSICAL] = {{RELEASE_IT, KEPT_PINNED}},
    [RESOURCE_POOLED] = {{FREE_IT_IN_ORDER, KEPT_ARRAYS}},
    [RESOURCE_HOST_POOLED] = {{FREE_IT_IN_ORDER, KEPT_PINNED}},
    [RESOURCE_MANAGED_POOLED] = {{FREE_IT_IN_ORDER, KEPT_ARRAYS}},
    [RESOURCE_REGISTERED] = {{"give it back with cudaHostUnregister", KEPT_OBJECTS}},
    [RESOURCE_STREAM] = {{"destroy each with cudaStreamDestroy, or create them once",
                          KEPT_OBJECTS}},
    [RESOURCE_EVENT] = {{"destroy each with cudaEventDestroy, or create them once", KEPT_OBJECTS}},
    [RESOURCE_GRAPH] = {{"destroy each with cudaGraphDestroy once it has been instantiated",
                         KEPT_OBJECTS}},
    [RESOURCE_EXECUTABLE] = {{"destroy each with cudaGraphExecDestroy, or keep one and update it",
                              KEPT_OBJECTS}},
    [RESOURCE_MODULE] =
        {{"unload each with cuModuleUnload, or load it once",
          [PYTHON] =
              "stop the kernel from being compiled again: pass values that change as arguments"}},
};

/* A cache keeps the blocks that have become too small. From the driver, that looks like a leak. */
static const char *leak_fix(const struct run *run, const struct stock *stock)
{
    const struct site *site = stock_grower(stock);
    if (site && site->entry_role == ENTRY_CREATES)
        return "destroy the library's handle or plan, or make it once and keep it";
    if (stock->resource == RESOURCE_MEMORY && stock_grows_in_size(stock))
        return ADVICE(run, site, FREE_IT, [PYTHON] = RISING_SIZES OR_KEPT,
                      [PYTORCH] = RISING_SIZES
                      ", or set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True" OR_KEPT);
    return advice_for(&leak_fixes[stock->resource], run, site);
}

void add_leak_fix(struct text *fix, const struct run *run, const struct stock *stock)
{
    text_add(fix, leak_fix(run, stock));
}
