/* The fake driver's memory, which is only addresses: their range says what kind they are. */
#include "tests/fake/fake.h"

/* The low bits give the kind, and the high ones make each allocation different. */
#define DEVICE_MEMORY ((CUdeviceptr)0x10000)
#define PINNED_MEMORY ((CUdeviceptr)0x20000)
#define FRESH(kind) ((kind) | ++allocations << 48)
#define KIND_OF(address) ((address) & ((UINT64_C(1) << 48) - 1))

enum {
    COPY_NS = 20000,
    MAPPING_NS = 300000,
};

static CUdeviceptr allocations, registered;
static struct CUmemPoolHandle_st {
    cuuint64_t reserved, used, threshold;
} pool;

static unsigned type_of(CUdeviceptr address)
{
    return KIND_OF(address) == DEVICE_MEMORY ? CU_MEMORYTYPE_DEVICE
           : KIND_OF(address) == PINNED_MEMORY || (address && address == registered)
               ? CU_MEMORYTYPE_HOST
               : 0;
}

CUresult cuMemAlloc_v2(CUdeviceptr *memory, size_t bytes)
{
    ENTER();
    if (bytes > (size_t)80 << 30)
        return fake_fail(__func__, CUDA_ERROR_OUT_OF_MEMORY, "the GPU is too small");
    *memory = FRESH(DEVICE_MEMORY);
    return bytes ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemAllocManaged(CUdeviceptr *memory, size_t bytes, unsigned flags)
{
    return flags == CU_MEM_ATTACH_GLOBAL ? cuMemAlloc_v2(memory, bytes) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemHostAlloc(void **memory, size_t bytes, unsigned flags)
{
    ENTER();
    *memory = (void *)FRESH(PINNED_MEMORY);
    return bytes && !flags ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceGetMemPool(CUmemoryPool *found, CUdevice device)
{
    ENTER();
    *found = &pool;
    return device ? CUDA_ERROR_NOT_SUPPORTED : CUDA_SUCCESS;
}

CUresult cuMemPoolGetAttribute(CUmemoryPool of, CUmemPool_attribute attribute, void *value)
{
    ENTER();
    *(cuuint64_t *)value =
        attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD ? of->threshold : of->reserved;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolSetAttribute(CUmemoryPool of, CUmemPool_attribute attribute, void *value)
{
    ENTER();
    fake_require(attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, "an unknown pool setting");
    of->threshold = *(cuuint64_t *)value;
    return CUDA_SUCCESS;
}

CUresult cuMemAllocAsync(CUdeviceptr *memory, size_t bytes, CUstream stream)
{
    ENTER();
    fake_stream(stream, false);
    *memory = FRESH(DEVICE_MEMORY);
    pool.used += bytes;
    if (pool.used > pool.reserved) {
        pool.reserved = pool.used;
        fake_sleep_until(fake_now() + MAPPING_NS);
    }
    return CUDA_SUCCESS;
}

/* It frees all that the pool has given out, and at once does what the next wait would. */
CUresult cuMemFreeAsync(CUdeviceptr memory, CUstream stream)
{
    ENTER();
    fake_stream(stream, false);
    pool.used = 0;
    pool.reserved = pool.reserved < pool.threshold ? pool.reserved : pool.threshold;
    return type_of(memory) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemFree_v2(CUdeviceptr memory)
{
    ENTER();
    fake_sleep_until(fake_current()->done_at);
    return type_of(memory) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/* It keeps only the latest. */
CUresult cuMemHostRegister_v2(void *memory, size_t bytes, unsigned flags)
{
    ENTER();
    if (!memory || !bytes || (flags && flags != CU_MEMHOSTREGISTER_DEVICEMAP))
        return CUDA_ERROR_INVALID_VALUE;
    registered = flags ? registered : (CUdeviceptr)memory;
    return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *memory)
{
    return cuMemFree_v2((CUdeviceptr)memory);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is the driver's
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **values,
                                CUdeviceptr address)
{
    ENTER();
    fake_require(count == 1 && *attributes == CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                 "an unknown pointer query");
    *(unsigned *)values[0] = type_of(address);
    return CUDA_SUCCESS;
}

static CUresult copy(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream,
                     bool per_thread, bool blocks)
{
    ENTER();
    stream = fake_stream(stream, per_thread);
    enum stream_op op = KIND_OF(to) != DEVICE_MEMORY     ? OP_COPY_OUT
                        : KIND_OF(from) != DEVICE_MEMORY ? OP_COPY_IN
                                                         : OP_COPY_DEVICE;
    if (stream->capture || !bytes)
        return CUDA_SUCCESS;
    fake_enqueue(stream, op, COPY_NS);
    return (blocks && op != OP_COPY_DEVICE) || !type_of(to) ? fake_wait("cuMemcpy", stream->done_at)
                                                            : CUDA_SUCCESS;
}
BOTH_FORMS(cuMemcpy, _ptds, (CUdeviceptr to, CUdeviceptr from, size_t bytes),
           copy(to, from, bytes, NULL, per_thread, true))
BOTH_FORMS(cuMemcpyAsync, _ptsz, (CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream),
           copy(to, from, bytes, stream, per_thread, false))

CUresult cuMemsetD8_v2(CUdeviceptr to, unsigned char value, size_t bytes)
{
    ENTER();
    CUstream legacy = fake_stream(NULL, false);
    fake_enqueue(legacy, OP_MEMSET, bytes + value);
    if (KIND_OF(to) == PINNED_MEMORY)
        fake_sleep_until(legacy->done_at);
    return CUDA_SUCCESS;
}
