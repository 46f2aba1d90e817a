/* The scripted host's "storm seed=N calls=N": random calls on objects of the thread's own. */
#include <stdatomic.h>

#include "analysis/base/hash.h"
#include "analysis/base/text.h"
#include "tests/hosts/host.h"

struct weather {
    uint64_t state;
    CUstream streams[4];
    CUmodule modules[4];
    CUfunction functions[4];
    CUevent event;
    CUdeviceptr memory;
};

static unsigned pick(struct weather *weather, unsigned count)
{
    return (unsigned)(random_next(&weather->state) % count);
}

static CUstream any_stream(struct weather *weather)
{
    unsigned choice = pick(weather, 6);
    return choice < 4 ? weather->streams[choice] : choice == 4 ? CU_STREAM_PER_THREAD : NULL;
}

static void renew_stream(struct weather *weather, unsigned index)
{
    if (weather->streams[index])
        api.cuStreamDestroy(weather->streams[index]);
    api.cuStreamCreateWithPriority(&weather->streams[index], pick(weather, 2),
                                   -(int)pick(weather, 2));
}

static void renew_kernel(struct weather *weather, unsigned index)
{
    struct word name = word_decimal(pick(weather, 50), 0);
    struct fake_image image = {name.s, 16 + 8 * (int)pick(weather, 4), 0, 0,
                               1024,   (int)pick(weather, 2)};
    if (weather->modules[index])
        api.cuModuleUnload(weather->modules[index]);
    api.cuModuleLoadData(&weather->modules[index], &image);
    api.cuModuleGetFunction(&weather->functions[index], weather->modules[index], name.s);
}

/* Some launches are refused: a grid or a block can be 0. */
static void make_call(struct weather *weather)
{
    unsigned choice = pick(weather, 200);
    int value;
    if (choice == 0)
        renew_stream(weather, pick(weather, 4));
    else if (choice == 1)
        renew_kernel(weather, pick(weather, 4));
    else if (choice == 2)
        api.cuFuncSetAttribute(weather->functions[0],
                               CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                               50 * (int)pick(weather, 3));
    else if (choice == 3)
        api.cuMemcpyAsync((CUdeviceptr)&value, weather->memory, sizeof(value), any_stream(weather));
    else if (choice == 4)
        api.cuStreamSynchronize(any_stream(weather));
    else if (choice < 10)
        api.cuEventRecord(weather->event, any_stream(weather));
    else if (choice < 15)
        api.cuStreamWaitEvent(any_stream(weather), weather->event, 0);
    else
        api.cuLaunchKernel(weather->functions[pick(weather, 4)], pick(weather, 3000), 1, 1,
                           8U << pick(weather, 6), 1, 1, 0, any_stream(weather), NULL, NULL);
}

CUresult storm(const struct step *step)
{
    static atomic_uint storms;
    struct weather weather = {.state = hash_mix((uint64_t)field(step, "seed", 1) << 32 | storms++)};
    api.cuEventCreate(&weather.event, CU_EVENT_DISABLE_TIMING);
    api.cuMemAlloc(&weather.memory, 1);
    for (unsigned i = 0; i < 4; i++) {
        renew_stream(&weather, i);
        renew_kernel(&weather, i);
    }
    for (int calls = field(step, "calls", 1000); calls > 0; calls--)
        make_call(&weather);
    for (unsigned i = 0; i < 4; i++) {
        api.cuStreamDestroy(weather.streams[i]);
        api.cuModuleUnload(weather.modules[i]);
    }
    return CUDA_SUCCESS;
}
