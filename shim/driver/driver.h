/* The real driver, and the calls that the shim itself makes to it. */
#pragma once

#include "shim/driver/call.h"
#include "shim/os/objects.h"

/*
 * All of these are safe during a graph capture, on any thread. cuStreamGetId, cuStreamGetFlags,
 * cuStreamQuery, cuEventQuery and the questions about memory and pools are not: they destroy the
 * host's capture. Those that are here are for the functions below, which make them in relaxed mode.
 * Graphs are made and launched only while no capture is open.
 */
#define DRIVER_QUERIES(QUERY)                          \
    QUERY(cuDriverGetVersion)                          \
    QUERY(cuCtxGetCurrent)                             \
    QUERY(cuCtxFromGreenCtx)                           \
    QUERY(cuCtxGetDevResource)                         \
    QUERY(cuCtxGetDevice)                              \
    QUERY(cuCtxPushCurrent_v2)                         \
    QUERY(cuCtxPopCurrent_v2)                          \
    QUERY(cuDeviceGetAttribute)                        \
    QUERY(cuDeviceGetName)                             \
    QUERY(cuDeviceTotalMem_v2)                         \
    QUERY(cuMemGetInfo_v2)                             \
    QUERY(cuDeviceGetMemPool)                          \
    QUERY(cuMemPoolGetAttribute)                       \
    QUERY(cuDevicePrimaryCtxGetState)                  \
    QUERY(cuDevicePrimaryCtxRetain)                    \
    QUERY(cuDevicePrimaryCtxRelease_v2)                \
    QUERY(cuStreamGetCtx)                              \
    QUERY(cuStreamIsCapturing)                         \
    QUERY(cuFuncGetAttribute)                          \
    QUERY(cuFuncGetName)                               \
    QUERY(cuKernelGetFunction)                         \
    QUERY(cuOccupancyMaxActiveBlocksPerMultiprocessor) \
    QUERY(cuOccupancyMaxActiveClusters)                \
    QUERY(cuPointerGetAttributes)                      \
    QUERY(cuGraphGetNodes)                             \
    QUERY(cuGraphNodeGetType)                          \
    QUERY(cuGraphChildGraphNodeGetGraph)               \
    QUERY(cuGraphKernelNodeGetParams_v2)               \
    QUERY(cuGraphKernelNodeGetAttribute)               \
    QUERY(cuGraphClone)                                \
    QUERY(cuGraphNodeFindInClone)                      \
    QUERY(cuGraphGetEdges_v2)                          \
    QUERY(cuGraphAddEventRecordNode)                   \
    QUERY(cuGraphAddDependencies_v2)                   \
    QUERY(cuGraphRemoveDependencies_v2)                \
    QUERY(cuGraphInstantiateWithFlags)                 \
    QUERY(cuGraphExecKernelNodeSetParams_v2)           \
    QUERY(cuGraphExecMemcpyNodeSetParams)              \
    QUERY(cuGraphExecMemsetNodeSetParams)              \
    QUERY(cuGraphExecChildGraphNodeSetParams)          \
    QUERY(cuGraphLaunch)                               \
    QUERY(cuGraphDestroy)                              \
    QUERY(cuGraphExecDestroy)                          \
    QUERY(cuStreamWaitEvent)                           \
    QUERY(cuEventDestroy_v2)                           \
    QUERY(cuEventCreate)                               \
    QUERY(cuEventRecord)                               \
    QUERY(cuEventElapsedTime)                          \
    QUERY(cuThreadExchangeStreamCaptureMode)           \
    QUERY(cuDeviceGetPCIBusId)                         \
    QUERY(cuGetErrorName)                              \
    QUERY(cuLogsRegisterCallback)                      \
    QUERY(cuFuncGetParamInfo)                          \
    QUERY(cuMemHostRegister_v2)                        \
    QUERY(cuMemHostGetDevicePointer_v2)                \
    QUERY(cuStreamWriteValue32_v2)                     \
    QUERY(cuStreamQuery)                               \
    QUERY(cuEventQuery)

struct driver {
    struct object object;

// NOLINTNEXTLINE(bugprone-macro-parentheses): a member's name cannot be in parentheses
#define QUERY_MEMBER(name) __typeof__(&name) name;
    DRIVER_QUERIES(QUERY_MEMBER)
#undef QUERY_MEMBER
};

extern struct driver driver;

/* An older driver lacks some of the queries. */
#define DRIVER(name, ...) (driver.name ? driver.name(__VA_ARGS__) : CUDA_ERROR_NOT_SUPPORTED)
#define ASK(name, ...) (DRIVER(name, __VA_ARGS__) == CUDA_SUCCESS)

static inline bool driver_watched(void)
{
    return atomic_load_explicit(&hot.watching, memory_order_acquire);
}

void driver_read(const struct object *object, struct driver *found);
void driver_watch(const struct driver *found);
/* Returns true, having stopped watching, if the watched driver has been unloaded. */
bool driver_detach_if_gone(void);

bool driver_is_at_least(int version);
/* cuEventQuery in relaxed mode, in which it leaves other threads' captures alone. */
CUresult driver_query_event(CUevent event);
/* The same for cuStreamQuery. The stream must be live, and no capture may begin meanwhile. */
CUresult driver_query_stream(CUcontext context, CUstream stream);
/* Maps memory of ours into the current context, in relaxed mode. Returns its address there, or 0.
 */
CUdeviceptr driver_register(void *memory, size_t bytes);
/* These two are in relaxed mode too. The first is about the current context's GPU. */
CUresult driver_query_memory(size_t *free_bytes, size_t *total_bytes);
CUresult driver_query_pool(CUmemoryPool pool, CUmemPool_attribute attribute, cuuint64_t *value);
/* Takes an explicit handle. */
bool stream_is_capturing(CUstream stream);
