#include "shim/hooks/memory.h"

#include "shim/callsite/sites.h"
#include "shim/driver/driver.h"
#include "shim/hooks/resources.h"
#include "shim/hooks/waits.h"
#include "shim/track/captures.h"
#include "shim/track/contexts.h"
#include "shim/track/queue.h"

enum {
    /* A pool that has the memory answers in about 2 us, and one that must map it in 70 or more. */
    MAPPING_MICROSECONDS = 20,
    /* Finding a Python line takes a third as long as that answer, so small tensors go without. */
    PLACED_BYTES = 1 << 20,
};

void before_allocation(struct call *call, size_t bytes, enum memory_home home)
{
    call->bytes = bytes;
    call->home = home;
    call->ordinal = -1;
    before_wait(call);
}

static void add(const struct call *call, struct memory_event memory)
{
    struct thread *thread = recorder_of(call);
    if (thread)
        queue_add(thread, (struct event){.memory = memory, EVENT_MEMORY, NO_CONTEXT});
}

void before_physical(struct call *call, size_t bytes, const CUmemAllocationProp *how)
{
    bool is_on_gpu = how && how->location.type == CU_MEM_LOCATION_TYPE_DEVICE;
    before_allocation(call, bytes, is_on_gpu ? ON_THE_GPU : ON_THE_HOST);
    call->ordinal = is_on_gpu ? how->location.id : -1;
}

void on_physical(const struct call *call, const CUmemGenericAllocationHandle *handle)
{
    struct thread *thread = handle ? recorder_of(call) : NULL;
    if (thread)
        add(call, (struct memory_event){*handle,
                                        {site_of(call, &thread->stacks)},
                                        call->bytes,
                                        MEMORY_MADE,
                                        call->home == ON_THE_GPU ? RESOURCE_PHYSICAL
                                                                 : RESOURCE_HOST_PHYSICAL,
                                        (int8_t)call->ordinal});
}

static int8_t ordinal_of(unsigned context)
{
    const struct gpu *gpu = context == NO_CONTEXT ? NULL : context_gpu(context);
    return (int8_t)(gpu ? gpu->ordinal : -1);
}

/* A pool of the program's own choosing may lie anywhere, and only its memory tells where. */
static void find_home(struct memory_event *memory)
{
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                   CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    unsigned type = 0;
    unsigned is_managed = 0;
    int ordinal = 0;
    if (!ASK(cuPointerGetAttributes, COUNT_OF(asked), asked,
             (void *[]){&type, &is_managed, &ordinal}, memory->handle) ||
        !type)
        return;
    memory->resource = is_managed                   ? RESOURCE_MANAGED_POOLED
                       : type == CU_MEMORYTYPE_HOST ? RESOURCE_HOST_POOLED
                                                    : RESOURCE_POOLED;
    memory->ordinal = (int8_t)ordinal;
}

/* Relaxed mode is only for a capture that begins meanwhile. */
static bool ask_pool(CUmemoryPool pool, int ordinal, CUmemPool_attribute attribute,
                     cuuint64_t *value)
{
    return !hot.open_captures &&
           (pool || (ordinal >= 0 && ASK(cuDeviceGetMemPool, &pool, ordinal))) &&
           driver_query_pool(pool, attribute, value) == CUDA_SUCCESS;
}

static void check_threshold(const struct call *call, CUmemoryPool pool, int ordinal, uint64_t ticks)
{
    cuuint64_t held;
    cuuint64_t kept;
    if (ask_pool(pool, ordinal, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &held) &&
        ask_pool(pool, ordinal, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept) && held > kept)
        on_pool_refilled(call, held, ticks);
}

/* In a capture, the call only adds a node to the graph. */
void on_pooled(const struct call *call, const CUdeviceptr *memory, CUmemoryPool pool,
               CUstream stream)
{
    uint64_t ticks = ticks_since(call);
    struct thread *thread = memory ? recorder_of(call) : NULL;
    if (!thread || !*memory || is_captured(call, stream))
        return;
    bool has_grown = ticks >= MAPPING_MICROSECONDS * clock_ticks_a_microsecond();
    bool is_placed = has_grown || call->bytes >= PLACED_BYTES || !sites_are_in_python();
    struct memory_event made = {
        *memory,         {is_placed ? site_of(call, &thread->stacks) : NULL},
        call->bytes,     MEMORY_MADE,
        RESOURCE_POOLED, ordinal_of(resolve_stream(thread, call, stream).context)};
    if (pool)
        find_home(&made);
    if (has_grown) {
        hot.memory_epoch++;
        check_threshold(call, pool, made.ordinal, ticks);
    }
    add(call, made);
}

void before_free(const struct call *call, enum resource resource, uintptr_t handle)
{
    if (handle && session_started() && this_thread())
        add(call, (struct memory_event){handle, .change = MEMORY_RELEASED, (uint8_t)resource,
                                        ordinal_of(current_context(local.thread))});
}

void on_retained(const struct call *call, const CUmemGenericAllocationHandle *handle)
{
    if (handle && call->status == CUDA_SUCCESS)
        add(call, (struct memory_event){*handle, .change = MEMORY_RETAINED});
}

void on_mapping(const struct call *call, enum memory_change change, CUdeviceptr address,
                size_t bytes, CUmemGenericAllocationHandle handle)
{
    hot.memory_epoch++;
    add(call, (struct memory_event){handle, {.address = address}, bytes, (uint8_t)change});
}

struct shortage shortage_of(const struct call *call, unsigned context)
{
    struct shortage shortage = {call->bytes, call->home,
                                call->ordinal < 0 ? ordinal_of(context) : call->ordinal};
    cuuint64_t reserved;
    cuuint64_t used;
    if (call->home != ON_THE_GPU || shortage.ordinal < 0 ||
        shortage.ordinal != ordinal_of(context) || hot.open_captures ||
        driver_query_memory(&shortage.free_bytes, &shortage.total_bytes) != CUDA_SUCCESS)
        return shortage;
    if (ask_pool(NULL, shortage.ordinal, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &reserved) &&
        ask_pool(NULL, shortage.ordinal, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used))
        shortage.idle_pool_bytes = between(used, reserved);
    return shortage;
}
