/* The fake driver's lock, devices and contexts. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "tests/fake/fake.h"

struct fake_counts fake_tally;
int fake_connection_count;
bool fake_has_slow_events;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const char *failing;
static bool initialised, fresh_handles, under_mps;
static struct CUctx_st primaries[FAKE_DEVICES], contexts[16];
static _Thread_local CUcontext stack[8];
static _Thread_local size_t top;

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void give_lock(void)
{
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void start(void)
{
    failing = getenv("FAKE_FAIL");
    fresh_handles = getenv("FAKE_FRESH_HANDLES");
    under_mps = getenv("FAKE_MPS");
    fake_has_slow_events = getenv("FAKE_SLOW_EVENTS");
    pthread_atfork(take_lock, give_lock, give_lock);
}

CUresult fake_enter(const char *name)
{
    take_lock();
    if (!initialised)
        return CUDA_ERROR_NOT_INITIALIZED;
    fake_write_values();
    return failing && strcmp(failing, name) == 0
               ? fake_fail(name, CUDA_ERROR_UNKNOWN, "as FAKE_FAIL asks")
               : CUDA_SUCCESS;
}

void fake_leave(const CUresult *unused)
{
    (void)unused;
    give_lock();
}

void fake_violation(const char *what)
{
    (void)fprintf(stderr, "fake driver: violation: %s\n", what);
    abort();
}

void *fake_take(void *pool, size_t count, size_t size, size_t *next)
{
    size_t index = fresh_handles ? *next : 0;
    for (size_t tries = 1; *((bool *)pool + index * size); index = (index + 1) % count)
        fake_require(tries++ < count, "a pool ran out");
    *next = (index + 1) % count;
    char *item = (char *)pool + index * size;
    memset(item, 0, size);
    *(bool *)item = true;
    return item;
}

struct fake_counts fake_counts(void)
{
    take_lock();
    struct fake_counts counts = fake_tally;
    give_lock();
    return counts;
}

uint64_t fake_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void fake_sleep_until(uint64_t time)
{
    struct timespec until = {(time_t)(time / 1000000000), (long)(time % 1000000000)};
    bool spins = getenv("FAKE_SPINS");
    give_lock();
    while (fake_now() < time)
        if (!spins)
            clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
    take_lock();
}

CUresult cuInit(unsigned flags)
{
    const char *connections = getenv("CUDA_DEVICE_MAX_CONNECTIONS");
    take_lock();
    if (!initialised)
        fake_connection_count = under_mps && !connections ? 2 : connections_parse(connections);
    initialised |= !flags;
    give_lock();
    return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version)
{
    *version = CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
    ENTER();
    (void)snprintf(name, (size_t)size, "Fake Hopper %d", device);
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice device)
{
    ENTER();
    *bytes = (size_t)80 << 30;
    return device < FAKE_DEVICES ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetPCIBusId(char *bus, int size, CUdevice device)
{
    ENTER();
    (void)snprintf(bus, (size_t)size, "0000:%02x:00.0", device);
    return CUDA_SUCCESS;
}

/* The second GPU is half the size, so that a mix-up shows. */
static int sms_of(CUdevice device)
{
    return device == 1 ? FAKE_SMS / 2 : FAKE_SMS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
#define AT(name) [CU_DEVICE_ATTRIBUTE_##name]
    static const int values[CU_DEVICE_ATTRIBUTE_MAX] = {
        AT(COMPUTE_CAPABILITY_MAJOR) = 9,
        AT(MAX_THREADS_PER_MULTIPROCESSOR) = 2048,
        AT(MAX_THREADS_PER_BLOCK) = 1024,
        AT(MAX_REGISTERS_PER_MULTIPROCESSOR) = 65536,
        AT(MAX_REGISTERS_PER_BLOCK) = 65536,
        AT(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) = 233472,
        AT(MAX_SHARED_MEMORY_PER_BLOCK) = 49152,
        AT(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) = 232448,
        AT(RESERVED_SHARED_MEMORY_PER_BLOCK) = 1024,
        AT(CLOCK_RATE) = 1980000,
        AT(MEMORY_CLOCK_RATE) = 3201000,
        AT(GLOBAL_MEMORY_BUS_WIDTH) = 6016,
        AT(MAX_BLOCK_DIM_X) = 1024,
        AT(MAX_BLOCK_DIM_Y) = 1024,
        AT(MAX_BLOCK_DIM_Z) = 64,
        AT(MAX_GRID_DIM_X) = INT32_MAX,
        AT(MAX_GRID_DIM_Y) = 65535,
        AT(MAX_GRID_DIM_Z) = 65535,
    };
    ENTER();
    if (device < 0 || device >= FAKE_DEVICES)
        return CUDA_ERROR_INVALID_DEVICE;
    *value = attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT ? sms_of(device)
             : attribute == CU_DEVICE_ATTRIBUTE_MPS_ENABLED        ? under_mps
                                                                   : values[attribute];
    return CUDA_SUCCESS;
}

static CUcontext open_context(CUcontext context, CUdevice device)
{
    *context = (struct CUctx_st){
        .live = true, .device = device, .legacy = {true, context, .assignment.legacy = true}};
    connections_start(&context->connections, fake_connection_count, 0);
    return context;
}

static CUresult close_context(CUcontext context)
{
    fake_end_streams(context);
    fake_end_modules(context);
    fake_end_graphs(context);
    context->live = false;
    return CUDA_SUCCESS;
}

CUcontext fake_current(void)
{
    return stack[top];
}

static CUcontext retain(CUdevice device)
{
    if (!primaries[device].live)
        open_context(&primaries[device], device);
    primaries[device].retained++;
    return &primaries[device];
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    ENTER();
    if (device < 0 || device >= FAKE_DEVICES)
        return CUDA_ERROR_INVALID_DEVICE;
    *context = retain(device);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device)
{
    ENTER();
    if (--primaries[device].retained > 0)
        return CUDA_SUCCESS;
    close_context(&primaries[device]);
    /* As if the thread were put aside on its way out, so that another can get in first. */
    fake_sleep_until(fake_now() + 1000000);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device)
{
    ENTER();
    return close_context(&primaries[device]);
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active)
{
    ENTER();
    *flags = 0;
    *active = primaries[device].live;
    return CUDA_SUCCESS;
}

CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device)
{
    ENTER();
    stack[top] = *context = open_context(TAKE(contexts), device);
    return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuCtxDestroy_v2(CUcontext context)
{
    ENTER();
    if (!context)
        return CUDA_ERROR_INVALID_VALUE;
    if (stack[top] == context)
        stack[top] = NULL;
    return close_context(context);
}

/* A green context is an ordinary one under another type. */
CUresult cuCtxFromGreenCtx(CUcontext *context, CUgreenCtx green)
{
    ENTER();
    *context = (CUcontext)green;
    return CUDA_SUCCESS;
}

/* The description is a number of SMs. A green context keeps its GPU's primary one alive. */
CUresult cuGreenCtxCreate(CUgreenCtx *green, CUdevResourceDesc part, CUdevice device,
                          unsigned flags)
{
    ENTER();
    if (flags != CU_GREEN_CTX_DEFAULT_STREAM)
        return CUDA_ERROR_INVALID_VALUE;
    CUcontext context = open_context(TAKE(contexts), device);
    context->green_sms = *(const unsigned *)part;
    retain(device);
    *green = (CUgreenCtx)context;
    return CUDA_SUCCESS;
}

CUresult cuGreenCtxDestroy(CUgreenCtx green)
{
    CUcontext context = (CUcontext)green;
    CUdevice device = context->device;
    bool holds_primary = context->green_sms;
    CUresult status = cuCtxDestroy_v2(context);
    return holds_primary ? cuDevicePrimaryCtxRelease_v2(device) : status;
}

CUresult cuCtxGetDevResource(CUcontext context, CUdevResource *resource, CUdevResourceType type)
{
    ENTER();
    fake_require(context->live, "a dead context was queried");
    *resource = (CUdevResource){.type = type};
    resource->sm.smCount =
        context->green_sms ? context->green_sms : (unsigned)sms_of(context->device);
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    stack[top] = context;
    return CUDA_SUCCESS;
}

/* Takes no lock, like the real one, so that benchmarks on the fake are fair to the shim. */
CUresult cuCtxGetCurrent(CUcontext *context)
{
    if (failing && strcmp(failing, __func__) == 0)
        return CUDA_ERROR_UNKNOWN;
    *context = stack[top];
    return initialised ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult cuCtxPushCurrent_v2(CUcontext context)
{
    ENTER();
    fake_require(context->live && top + 1 < COUNT_OF(stack), "a dead context was pushed");
    stack[++top] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent_v2(CUcontext *context)
{
    ENTER();
    fake_require(top > 0, "a context was popped that was not pushed");
    *context = stack[top--];
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    ENTER();
    if (!stack[top])
        return CUDA_ERROR_INVALID_CONTEXT;
    *device = stack[top]->device;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize_v2(CUcontext context)
{
    ENTER();
    context = context ? context : stack[top];
    if (!context)
        return CUDA_ERROR_INVALID_CONTEXT;
    return fake_wait(__func__, context->done_at);
}

CUresult cuCtxSynchronize(void)
{
    return cuCtxSynchronize_v2(NULL);
}
