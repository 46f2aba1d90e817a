/* Calls that make the host wait: synchronisations, copies, allocations and frees. */
#include "shim/contexts.h"
#include "shim/journal.h"
#include "shim/observers.h"
#include "shim/sampler.h"
#include "shim/sites.h"

void before_wait(struct call *call)
{
    call->began = clock_ticks();
}

static uint64_t ticks_since(const struct call *call)
{
    uint64_t now = clock_ticks();
    return now > call->began ? now - call->began : 0;
}

/* The GPU is likely to have got on meanwhile, and this may be the last chance to read samples. */
static void add_wait(struct thread *thread, const struct call *call, struct event event)
{
    event.site =
        event.kind == EVENT_EVENT_SYNC || event.kind == EVENT_ALLOCATION ? NULL : site_of(call);
    journal_add(thread, event);
    sampler_collect(thread, event.context);
}

static void on_wait(const struct call *call, enum event_kind kind, CUcontext context,
                    uintptr_t subject)
{
    uint64_t ticks = ticks_since(call);
    struct thread *thread = recorder_of(call);
    if (!thread)
        return;
    struct lane lane = {subject,
                        context ? context_of(thread, NULL, context) : current_context(thread)};
    struct event event = event_on(lane, kind);
    event.value = ticks;
    add_wait(thread, call, event);
}

void on_stream_sync(const struct call *call, CUstream stream)
{
    uint64_t ticks = ticks_since(call);
    struct thread *thread = recorder_of(call);
    if (!thread)
        return;
    struct event event = event_on(lane_of(thread, call, stream), EVENT_STREAM_SYNC);
    event.value = ticks;
    add_wait(thread, call, event);
}

void on_event_sync(const struct call *call, CUevent event)
{
    on_wait(call, EVENT_EVENT_SYNC, NULL, (uintptr_t)event);
}

void on_device_sync(const struct call *call, CUcontext context)
{
    on_wait(call, EVENT_DEVICE_SYNC, context, 0);
}

void on_allocation(const struct call *call)
{
    on_wait(call, EVENT_ALLOCATION, NULL, 0);
}

void on_free(const struct call *call)
{
    on_wait(call, EVENT_FREE, NULL, 0);
}

enum memory {
    DEVICE,
    PINNED,
    PAGEABLE
};

/* The plural query answers for memory that CUDA does not know, where the singular one fails. */
static enum memory memory_at(struct copy_end end, bool pinning_matters)
{
    if (end.type != CU_MEMORYTYPE_UNIFIED && !(end.type == CU_MEMORYTYPE_HOST && pinning_matters))
        return end.type == CU_MEMORYTYPE_HOST ? PINNED : DEVICE;
    unsigned type = 0;
    if (!ASK(cuPointerGetAttributes, 1, &(CUpointer_attribute){CU_POINTER_ATTRIBUTE_MEMORY_TYPE},
             &(void *){&type}, end.address))
        return end.type == CU_MEMORYTYPE_HOST ? PINNED : DEVICE;
    return !type ? PAGEABLE : type == CU_MEMORYTYPE_HOST ? PINNED : DEVICE;
}

static void add_transfer(const struct call *call, struct transfer transfer, enum stream_op op,
                         enum event_kind wait, uint64_t ticks)
{
    struct thread *thread = record_work(call, transfer.stream, op, transfer.bytes);
    if (!thread || wait == EVENT_WORK)
        return;
    struct event event = event_on(lane_of(thread, call, transfer.stream), wait);
    event.value = ticks;
    event.extra = transfer.bytes < UINT32_MAX ? (uint32_t)transfer.bytes : UINT32_MAX;
    add_wait(thread, call, event);
}

void on_copy(const struct call *call, struct copy_end to, struct copy_end from,
             struct transfer transfer)
{
    uint64_t ticks = ticks_since(call);
    if (call->status != CUDA_SUCCESS || !transfer.bytes || is_captured(call, transfer.stream))
        return;
    enum memory target = memory_at(to, !transfer.blocks);
    enum memory source = memory_at(from, !transfer.blocks);
    if (target == DEVICE && source == DEVICE) {
        add_transfer(call, transfer, OP_COPY_DEVICE,
                     transfer.blocks ? EVENT_BLOCKING_FILL : EVENT_WORK, ticks);
    } else if (target == DEVICE || source == DEVICE) {
        bool pageable = target == PAGEABLE || source == PAGEABLE;
        add_transfer(call, transfer, target == DEVICE ? OP_COPY_IN : OP_COPY_OUT,
                     transfer.blocks ? EVENT_BLOCKING_COPY
                     : pageable      ? EVENT_PAGEABLE_COPY
                                     : EVENT_WORK,
                     ticks);
    }
}

void on_fill(const struct call *call, struct transfer transfer)
{
    if (transfer.bytes)
        add_transfer(call, transfer, OP_MEMSET, transfer.blocks ? EVENT_BLOCKING_FILL : EVENT_WORK,
                     ticks_since(call));
}
