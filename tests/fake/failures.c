/* The fake driver's sticky errors, its log, and the values that its streams write. */
#include <stdio.h>
#include <string.h>

#include "tests/fake/fake.h"

static CUlogsCallback listener;

static struct write {
    CUcontext context;
    uint32_t *address, value;
    uint64_t at;
} writes[4096];
static size_t write_count;

CUresult cuGetErrorName(CUresult status, const char **name)
{
    *name = status == CUDA_ERROR_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS"
            : status == CUDA_ERROR_OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY"
                                                 : "CUDA_ERROR_OTHER";
    return CUDA_SUCCESS;
}

CUresult cuLogsRegisterCallback(CUlogsCallback callback, void *data, CUlogsCallbackHandle *handle)
{
    ENTER();
    fake_require(!data, "the log's listener has data");
    listener = callback;
    *handle = NULL;
    return CUDA_SUCCESS;
}

CUresult fake_fail(const char *function, CUresult status, const char *reason)
{
    char line[200];
    const char *name;
    cuGetErrorName(status, &name);
    if (listener && reason)
        listener(NULL, CU_LOG_LEVEL_ERROR, line,
                 (size_t)snprintf(line, sizeof(line), "%s", reason));
    if (listener)
        listener(NULL, CU_LOG_LEVEL_ERROR, line,
                 (size_t)snprintf(line, sizeof(line), "Returning %d (%s) from %s", status, name,
                                  function));
    return status;
}

static bool has_faulted(CUcontext context, uint64_t time)
{
    return context && context->fault && context->fault_at <= time;
}

CUresult fake_wait(const char *function, uint64_t time)
{
    CUcontext context = fake_current();
    if (time)
        fake_sleep_until(has_faulted(context, time) ? context->fault_at : time);
    fake_write_values();
    return has_faulted(context, fake_now()) ? fake_fail(function, context->fault, NULL)
                                            : CUDA_SUCCESS;
}

void fake_write_values(void)
{
    size_t kept = 0;
    for (size_t i = 0; i < write_count; i++) {
        if (writes[i].at > fake_now())
            writes[kept++] = writes[i];
        else if (!has_faulted(writes[i].context, writes[i].at))
            *writes[i].address = writes[i].value;
    }
    write_count = kept;
}

CUresult cuStreamWriteValue32_v2(CUstream stream, CUdeviceptr address, cuuint32_t value,
                                 unsigned flags)
{
    ENTER();
    stream = fake_stream(stream, false);
    fake_require(!stream->capture && !flags, "a mark entered a capture");
    if (write_count == COUNT_OF(writes))
        return CUDA_ERROR_OUT_OF_MEMORY;
    writes[write_count++] =
        (struct write){stream->context, (uint32_t *)address, value, stream->done_at};
    return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr *address, void *memory, unsigned flags)
{
    ENTER();
    *address = (CUdeviceptr)memory;
    return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size)
{
    ENTER();
    fake_require(function->live && !function->behind,
                 "a bad function was asked for its parameters");
    if (index >= (size_t)function->arguments)
        return fake_fail(__func__, CUDA_ERROR_INVALID_VALUE, "there is no such parameter");
    *offset = 8 * index;
    *size = index == 1 ? sizeof(int) : sizeof(size_t);
    return CUDA_SUCCESS;
}
