#include "shim/hooks/waits.h"

#include "analysis/run/watch/idle_gaps.h"
#include "shim/callsite/sites.h"
#include "shim/hooks/streams.h"
#include "shim/timing/host_stack.h"
#include "shim/timing/sampler.h"
#include "shim/track/queue.h"

void before_wait(struct call *call)
{
    call->began = clock_ticks();
}

/* A wait within a collective is part of that, and gets no place so that no rule blames a line. */
static struct site *site_of_wait(const struct call *call, struct thread *thread)
{
    if (thread->is_gloos || thread->is_in_mpi)
        return NULL;
    bool is_for_another = thread->is_autograds && host_stacks_are_read();
    return (is_for_another ? site_in_backward : site_of)(call, &thread->stacks);
}

void before_sync(struct call *call)
{
    call->site = local.thread ? site_of_wait(call, local.thread) : NULL;
    before_wait(call);
}

uint64_t ticks_since(const struct call *call)
{
    uint64_t now = call->began ? clock_ticks() : 0;
    return now > call->began ? now - call->began : 0;
}

/* The event has no stream, handle or size yet. Finding its place may take long, but queues nothing.
 */
static struct event *begin_wait(const struct call *call, enum event_kind kind, unsigned context,
                                uint64_t ticks)
{
    struct thread *thread = local.thread;
    struct site *site = call->site ? call->site : site_of_wait(call, thread);
    atomic_store_explicit(&thread->last_site, site, memory_order_relaxed);
    struct event *event = queue_next(thread);
    *event =
        (struct event){.wait = {.site = site, .duration = ticks}, (uint8_t)kind, (uint8_t)context};
    return event;
}

/* The GPU is likely to have got on meanwhile, and this may be the last chance to read samples. */
static void end_wait(const struct call *call, unsigned context, uint64_t ticks)
{
    queue_commit_stamped(local.thread, call->began ? call->began + ticks : clock_ticks());
    sampler_collect(local.thread, context);
}

static void on_wait(const struct call *call, enum event_kind kind, CUcontext context,
                    CUevent cuda_event)
{
    uint64_t ticks = ticks_since(call);
    struct thread *thread = recorder_of(call);
    if (!thread)
        return;
    unsigned number = context ? context_of(thread, NULL, context) : current_context(thread);
    begin_wait(call, kind, number, ticks)->wait.cuda_event = (uintptr_t)cuda_event;
    end_wait(call, number, ticks);
}

void on_stream_sync(const struct call *call, CUstream stream)
{
    uint64_t ticks = ticks_since(call);
    struct thread *thread = recorder_of(call);
    if (!thread)
        return;
    struct stream_ref ref = resolve_stream(thread, call, stream);
    begin_wait(call, EVENT_STREAM_SYNC, ref.context, ticks)->wait.stream = ref.stream;
    end_wait(call, ref.context, ticks);
}

void on_event_sync(const struct call *call, CUevent event)
{
    on_wait(call, EVENT_EVENT_SYNC, NULL, event);
}

void on_device_sync(const struct call *call, CUcontext context)
{
    on_wait(call, EVENT_DEVICE_SYNC, context, NULL);
}

enum memory {
    DEVICE,
    PINNED,
    PAGEABLE
};

/* The plural query answers for memory that CUDA does not know, where the singular one fails. */
static bool ask_memory(CUdeviceptr address, enum memory *memory)
{
    unsigned type = 0;
    if (!ASK(cuPointerGetAttributes, 1, &(CUpointer_attribute){CU_POINTER_ATTRIBUTE_MEMORY_TYPE},
             &(void *){&type}, address))
        return false;
    *memory = !type ? PAGEABLE : type == CU_MEMORYTYPE_HOST ? PINNED : DEVICE;
    return true;
}

/* Loops copy between the same places again and again, and the question takes 100 ns. */
static struct address_entry *entry_of_address(CUdeviceptr address, bool *is_known)
{
    struct address_entry *entry =
        local.thread ? &local.thread->addresses[hash_place(address, ADDRESS_CACHE)] : NULL;
    *is_known = entry && address && entry->address == address &&
                entry->epoch == hot.memory_epoch + hot.context_epoch;
    return entry;
}

static enum memory memory_at(struct copy_end end, bool pinning_matters)
{
    enum memory memory = end.type == CU_MEMORYTYPE_HOST ? PINNED : DEVICE;
    if (end.type != CU_MEMORYTYPE_UNIFIED && !(end.type == CU_MEMORYTYPE_HOST && pinning_matters))
        return memory;
    bool is_known;
    struct address_entry *entry = entry_of_address(end.address, &is_known);
    unsigned epoch = hot.memory_epoch + hot.context_epoch;
    if (is_known)
        return (enum memory)entry->memory;
    if (ask_memory(end.address, &memory) && entry)
        *entry = (struct address_entry){end.address, epoch, memory};
    return memory;
}

static bool may_be_pageable(struct copy_end end)
{
    bool is_known;
    const struct address_entry *entry = entry_of_address(end.address, &is_known);
    return end.type != CU_MEMORYTYPE_DEVICE && (!is_known || entry->memory == PAGEABLE);
}

void before_async_copy(struct call *call, struct copy_end to, struct copy_end from)
{
    if (may_be_pageable(to) || may_be_pageable(from))
        before_wait(call);
}

/* Inline, because a `transfer` that is copied whole waits for the driver's slow stores. */
ALWAYS_INLINE void add_transfer(const struct call *call, struct transfer transfer,
                                enum stream_op op, enum event_kind wait, uint64_t ticks)
{
    struct event *event = begin_work(call, transfer.stream, op, wait != EVENT_WORK);
    if (!event)
        return;
    struct stream_ref ref = {event->work.stream, event->context};
    event->work.bytes = transfer.bytes;
    event->work.is_pinned = transfer.is_pinned;
    event->work.is_gloos = local.thread->is_gloos;
    end_work(event, call->began + ticks);
    if (wait == EVENT_WORK)
        return;
    event = begin_wait(call, wait, ref.context, ticks);
    event->wait.stream = ref.stream;
    event->wait.size = size_pack(transfer.bytes);
    end_wait(call, ref.context, ticks);
}

void on_copy(const struct call *call, struct copy_end to, struct copy_end from,
             struct transfer transfer)
{
    uint64_t ticks = ticks_since(call);
    if (call->status != CUDA_SUCCESS || !transfer.bytes || is_captured(call, transfer.stream))
        return;
    bool pinning_matters = !transfer.blocks || transfer.bytes >= LARGE_COPY_BYTES;
    enum memory target = memory_at(to, pinning_matters);
    enum memory source = memory_at(from, pinning_matters);
    if (target == DEVICE && source == DEVICE) {
        add_transfer(call, transfer, OP_COPY_DEVICE,
                     transfer.blocks ? EVENT_BLOCKING_FILL : EVENT_WORK, ticks);
    } else if (target == DEVICE || source == DEVICE) {
        bool pageable = target == PAGEABLE || source == PAGEABLE;
        transfer.is_pinned = !pageable;
        add_transfer(call, transfer, target == DEVICE ? OP_COPY_IN : OP_COPY_OUT,
                     transfer.blocks ? EVENT_BLOCKING_COPY
                     : pageable      ? EVENT_PAGEABLE_COPY
                                     : EVENT_WORK,
                     ticks);
    }
}

/* The attributes may let the driver read pageable memory at any time, without blocking the host. */
void on_copy_with_attributes(const struct call *call, CUdeviceptr to, CUdeviceptr from,
                             struct transfer transfer)
{
    if (call->status == CUDA_SUCCESS && (memory_at(END(UNIFIED, to), true) == PAGEABLE ||
                                         memory_at(END(UNIFIED, from), true) == PAGEABLE))
        on_unmodelled_work(call, transfer.stream);
    else
        on_copy(call, END(UNIFIED, to), END(UNIFIED, from), transfer);
}

void on_fill(const struct call *call, struct transfer transfer)
{
    if (transfer.bytes)
        add_transfer(call, transfer, OP_MEMSET, transfer.blocks ? EVENT_BLOCKING_FILL : EVENT_WORK,
                     ticks_since(call));
}
