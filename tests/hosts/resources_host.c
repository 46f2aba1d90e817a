/*
 * Loops that make things. With AS_CUBLAS it is a stand-in for that library, whose calls lie deeper
 * than a place has frames.
 */
#include <stdbool.h>
#include <stdlib.h>

#include "shim/driver/cuda_api.h"
#include "tests/fake/control.h"

void cublasCreate_v2(CUdeviceptr *handle);
void cublasDestroy_v2(CUdeviceptr handle);

#ifdef AS_CUBLAS

// NOLINTNEXTLINE(misc-no-recursion): it is for the depth
__attribute__((noinline)) static void allocate(CUdeviceptr *handle, int depth)
{
    if (depth)
        allocate(handle, depth - 1);
    else
        cuMemAlloc_v2(handle, 8 << 20);
}

void cublasCreate_v2(CUdeviceptr *handle)
{
    allocate(handle, 20);
}

void cublasDestroy_v2(CUdeviceptr handle)
{
    cuMemFree_v2(handle);
}

#else

static CUfunction function;
static CUstream stream;

static void step(void)
{
    cuLaunchKernel(function, 8448, 1, 1, 256, 1, 1, 0, stream, NULL, NULL);
}

static void start(void)
{
    CUcontext context;
    CUmodule module;
    cuInit(0);
    cuDevicePrimaryCtxRetain(&context, 0);
    cuCtxSetCurrent(context);
    cuModuleLoadData(&module, &(struct fake_image){"work", 32, 0, 0, 1024, 10});
    cuModuleGetFunction(&function, module, "work");
    cuStreamCreate(&stream, 0);
}

static int repeat(void (*make)(bool keeps))
{
    start();
    for (int i = 0; i < 300; i++) {
        make(getenv("KEEP"));
        step();
    }
    return 0;
}

#define LOOP(name)                       \
    static void make_##name(bool keeps); \
    int name(void)                       \
    {                                    \
        return repeat(make_##name);      \
    }                                    \
    static void make_##name(bool keeps)

LOOP(handles)
{
    CUdeviceptr handle;
    cublasCreate_v2(&handle);
    if (!keeps)
        cublasDestroy_v2(handle);
}

LOOP(pinned)
{
    void *memory;
    cuMemHostAlloc(&memory, 1 << 20, 0);
    if (!keeps)
        cuMemFreeHost(memory);
}

LOOP(streams)
{
    CUstream made;
    cuStreamCreate(&made, 0);
    if (!keeps)
        cuStreamDestroy_v2(made);
}

LOOP(events)
{
    CUevent event;
    for (int i = 0; i < 24; i++) {
        cuEventCreate(&event, 0);
        if (!keeps)
            cuEventDestroy_v2(event);
    }
}

LOOP(executables)
{
    CUgraph graph;
    CUgraphExec executable;
    cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    step();
    cuStreamEndCapture(stream, &graph);
    cuGraphInstantiateWithFlags(&executable, graph, 0);
    cuGraphLaunch(executable, stream);
    cuGraphDestroy(graph);
    if (!keeps)
        cuGraphExecDestroy(executable);
}

LOOP(modules)
{
    CUmodule module;
    cuModuleLoadData(&module, &(struct fake_image){"other", 32, 0, 0, 1024, 0});
    if (!keeps)
        cuModuleUnload(module);
}

LOOP(pooled)
{
    CUdeviceptr memory;
    cuMemAllocAsync(&memory, 1 << 20, stream);
    step();
    if (!keeps)
        cuMemFreeAsync(memory, stream);
    cuStreamSynchronize(stream);
}

LOOP(managed)
{
    static CUdeviceptr memory;
    if (!memory || keeps)
        cuMemAllocManaged(&memory, 2 << 20, CU_MEM_ATTACH_GLOBAL);
}

#define GIB ((size_t)1 << 30)

/* Each of these ends in an allocation that fails, whose finding says what the process holds. */
#define HOLDING(name)                                        \
    static void hold_##name(void);                           \
    int name(void)                                           \
    {                                                        \
        start();                                             \
        hold_##name();                                       \
        return !cuMemAlloc_v2(&(CUdeviceptr){0}, 100 * GIB); \
    }                                                        \
    static void hold_##name(void)

HOLDING(a_pool_that_has_let_go)
{
    CUdeviceptr memory;
    cuMemAllocAsync(&memory, 70 * GIB, stream);
    cuMemFreeAsync(memory, stream);
    cuMemAlloc_v2(&memory, 60 * GIB);
    cuMemAllocAsync(&memory, 3 * GIB, stream);
}

HOLDING(a_pool_that_keeps_its_memory)
{
    CUdeviceptr memory;
    CUmemoryPool pool;
    cuDeviceGetMemPool(&pool, 0);
    cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(cuuint64_t){UINT64_MAX});
    cuMemAllocAsync(&memory, 20 * GIB, stream);
    cuMemFreeAsync(memory, stream);
    cuMemAllocAsync(&memory, 5 * GIB, stream);
}

static void map_and_release(CUdeviceptr address, size_t bytes, CUmemLocationType where)
{
    CUmemGenericAllocationHandle handle;
    cuMemCreate(&handle, bytes, &(CUmemAllocationProp){.location.type = where}, 0);
    cuMemMap(address, bytes, 0, handle, 0);
    cuMemRelease(handle);
}

HOLDING(released_but_mapped)
{
    for (size_t i = 1; i <= 7; i++)
        map_and_release(i * GIB, GIB, CU_MEM_LOCATION_TYPE_DEVICE);
    cuMemUnmap(2 * GIB, 3 * GIB);
}

HOLDING(memory_elsewhere)
{
    CUdeviceptr memory;
    CUmemoryPool pool;
    map_and_release(GIB, 9 * GIB, CU_MEM_LOCATION_TYPE_HOST_NUMA);
    cuMemPoolCreate(&pool, &(CUmemPoolProps){.location.type = CU_MEM_LOCATION_TYPE_HOST_NUMA});
    cuMemAllocFromPoolAsync(&memory, 8 * GIB, pool, stream);
    cuMemAllocManaged(&memory, 30 * GIB, CU_MEM_ATTACH_GLOBAL);
    cuMemAlloc_v2(&memory, 2 * GIB);
}

#endif
