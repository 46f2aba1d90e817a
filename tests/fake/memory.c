/* The fake driver's memory, which is only addresses: their range says what kind they are. */
#include <stdlib.h>

#include "analysis/base/text.h"
#include "analysis/time/units.h"
#include "tests/fake/fake.h"

/* The low bits give the kind, and the high ones make each allocation different. */
#define DEVICE_MEMORY ((CUdeviceptr)0x10000)
#define GPU_BYTES ((size_t)80 << 30)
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
} pool, host_pool;

/* What has a size: memory of the GPU's, and handles from cuMemCreate. It keeps the latest. */
static struct block {
    CUdeviceptr handle, mapped_at;
    size_t bytes;
    int references;
    CUmemoryPool pool;
} sized[1024];

static CUdeviceptr add_block(CUdeviceptr handle, size_t bytes, CUmemoryPool of)
{
    sized[(handle >> 48) % COUNT_OF(sized)] = (struct block){handle, 0, bytes, 1, of};
    return handle;
}

static struct block *block_of(CUdeviceptr handle)
{
    static struct block none;
    struct block *block = &sized[(handle >> 48) % COUNT_OF(sized)];
    return block->handle == handle ? block : (none = (struct block){0}, &none);
}

/* FAKE_NEIGHBOUR_GIB is what other processes hold. */
static size_t used_bytes(void)
{
    const char *neighbour = getenv("FAKE_NEIGHBOUR_GIB");
    size_t bytes = pool.reserved + (neighbour ? strtoul(neighbour, NULL, 10) << 30 : 0);
    for (size_t i = 0; i < COUNT_OF(sized); i++)
        bytes += sized[i].references > 0 && !sized[i].pool ? sized[i].bytes : 0;
    return bytes;
}

CUresult cuMemGetInfo_v2(size_t *free_bytes, size_t *total_bytes)
{
    ENTER();
    *total_bytes = GPU_BYTES;
    *free_bytes = used_bytes() < GPU_BYTES ? GPU_BYTES - used_bytes() : 0;
    return CUDA_SUCCESS;
}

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
    if (bytes > GPU_BYTES - (getenv("FAKE_NEIGHBOUR_GIB") ? used_bytes() : 0))
        return fake_fail(__func__, CUDA_ERROR_OUT_OF_MEMORY, "the GPU is too small");
    *memory = add_block(FRESH(DEVICE_MEMORY), bytes, NULL);
    return bytes ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemAllocManaged(CUdeviceptr *memory, size_t bytes, unsigned flags)
{
    ENTER();
    *memory = FRESH(DEVICE_MEMORY);
    return bytes && flags == CU_MEM_ATTACH_GLOBAL ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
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
    *(cuuint64_t *)value = attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD  ? of->threshold
                           : attribute == CU_MEMPOOL_ATTR_USED_MEM_CURRENT ? of->used
                                                                           : of->reserved;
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
    *memory = add_block(FRESH(DEVICE_MEMORY), bytes, &pool);
    pool.used += bytes;
    if (pool.used > pool.reserved) {
        pool.reserved = pool.used;
        fake_sleep_until(fake_now() + MAPPING_NS);
    }
    return CUDA_SUCCESS;
}

/* Any pool that a program makes lies on the host. */
CUresult cuMemPoolCreate(CUmemoryPool *made, const CUmemPoolProps *how)
{
    ENTER();
    *made = &host_pool;
    return how->location.type == CU_MEM_LOCATION_TYPE_HOST_NUMA ? CUDA_SUCCESS
                                                                : CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *memory, size_t bytes, CUmemoryPool of,
                                 CUstream stream)
{
    ENTER();
    fake_stream(stream, false);
    *memory = add_block(FRESH(PINNED_MEMORY), bytes, of);
    return CUDA_SUCCESS;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t bytes,
                     const CUmemAllocationProp *how, unsigned long long flags)
{
    ENTER();
    *handle = add_block(FRESH(DEVICE_MEMORY),
                        how->location.type == CU_MEM_LOCATION_TYPE_DEVICE ? bytes : 0, NULL);
    return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags)
{
    ENTER();
    block_of(handle)->mapped_at = address;
    block_of(handle)->references++;
    return !bytes || offset || flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuMemUnmap(CUdeviceptr address, size_t bytes)
{
    ENTER();
    for (struct block *block = sized; block < sized + COUNT_OF(sized); block++) {
        if (block->mapped_at >= address && block->mapped_at < address + bytes) {
            block->mapped_at = 0;
            block->references--;
        }
    }
    return CUDA_SUCCESS;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle)
{
    ENTER();
    block_of(handle)->references--;
    return CUDA_SUCCESS;
}

/* It does at once what the next wait would. */
CUresult cuMemFreeAsync(CUdeviceptr memory, CUstream stream)
{
    ENTER();
    fake_stream(stream, false);
    pool.used -= block_of(memory)->pool == &pool ? block_of(memory)->bytes : 0;
    pool.reserved =
        pool.reserved < pool.threshold ? pool.reserved : longer(pool.used, pool.threshold);
    return type_of(memory) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemFree_v2(CUdeviceptr memory)
{
    ENTER();
    block_of(memory)->references = 0;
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
    for (unsigned i = 0; i < count; i++)
        *(unsigned *)values[i] =
            attributes[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE ? type_of(address) : 0;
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
