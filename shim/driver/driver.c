#include "shim/driver/driver.h"

struct driver driver;

static CUresult has_no_context(CUcontext *context)
{
    *context = NULL;
    return CUDA_SUCCESS;
}

void driver_read(const struct object *object, struct driver *found)
{
    found->object = *object;
#define RESOLVE(name) found->name = object_symbol(object, #name, NULL);
    DRIVER_QUERIES(RESOLVE)
}

void driver_watch(const struct driver *found)
{
    driver = *found;
    hot.get_context = driver.cuCtxGetCurrent ? driver.cuCtxGetCurrent : has_no_context;
    hot.watching = true;
}

bool driver_detach_if_gone(void)
{
    struct object object;
    if (!driver_watched() ||
        (object_at(driver.object.dynamic, &object) && object.dynamic == driver.object.dynamic))
        return false;
    hot.watching = false;
    hot.get_context = has_no_context;

    return true;
}

bool driver_is_at_least(int version)
{
    int own;
    return ASK(cuDriverGetVersion, &own) && own >= version;
}

/* Makes one call, in the mode in which it leaves other threads' captures alone. */
#define RETURN_RELAXED(name, ...)                              \
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED; \
    if (!ASK(cuThreadExchangeStreamCaptureMode, &mode))        \
        return CUDA_ERROR_NOT_SUPPORTED;                       \
    CUresult status = DRIVER(name, __VA_ARGS__);               \
    (void)DRIVER(cuThreadExchangeStreamCaptureMode, &mode);    \
    return status

CUresult driver_query_event(CUevent event)
{
    RETURN_RELAXED(cuEventQuery, event);
}

CUresult driver_query_memory(size_t *free_bytes, size_t *total_bytes)
{
    RETURN_RELAXED(cuMemGetInfo_v2, free_bytes, total_bytes);
}

CUresult driver_query_pool(CUmemoryPool pool, CUmemPool_attribute attribute, cuuint64_t *value)
{
    RETURN_RELAXED(cuMemPoolGetAttribute, pool, attribute, value);
}

CUresult driver_query_stream(CUcontext context, CUstream stream)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    if (!ASK(cuThreadExchangeStreamCaptureMode, &mode))
        return CUDA_ERROR_NOT_SUPPORTED;
    CUresult status = DRIVER(cuCtxPushCurrent_v2, context);
    if (status == CUDA_SUCCESS) {
        /* In case a capture was begun out of sight. */
        CUstreamCaptureStatus capture;
        bool is_safe =
            ASK(cuStreamIsCapturing, stream, &capture) && capture == CU_STREAM_CAPTURE_STATUS_NONE;
        status = is_safe ? DRIVER(cuStreamQuery, stream) : CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
        (void)DRIVER(cuCtxPopCurrent_v2, &context);
    }
    (void)DRIVER(cuThreadExchangeStreamCaptureMode, &mode);
    return status;
}

CUdeviceptr driver_register(void *memory, size_t bytes)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    CUdeviceptr address;
    if (!ASK(cuThreadExchangeStreamCaptureMode, &mode))
        return 0;
    bool is_mapped = ASK(cuMemHostRegister_v2, memory, bytes, CU_MEMHOSTREGISTER_DEVICEMAP) &&
                     ASK(cuMemHostGetDevicePointer_v2, &address, memory, 0);
    (void)DRIVER(cuThreadExchangeStreamCaptureMode, &mode);
    return is_mapped ? address : 0;
}

/* The legacy stream cannot capture, and asking it during another's capture is an error. */
bool stream_is_capturing(CUstream stream)
{
    CUstreamCaptureStatus status;
    return stream != CU_STREAM_LEGACY && ASK(cuStreamIsCapturing, stream, &status) &&
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}
