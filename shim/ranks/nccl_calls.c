#include "shim/ranks/nccl_calls.h"

#include "shim/callsite/sites.h"
#include "shim/process/gaps.h"
#include "shim/timing/host_stack.h"
#include "shim/track/queue.h"

/* As NCCL's own tests count it: the whole of the data, where the call gives one rank's part. */
static uint64_t bytes_of_call(const struct nccl_call *call, int size)
{
    static const uint8_t widths[] = {1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1};
    uint64_t width = (unsigned)call->type < COUNT_OF(widths) ? widths[call->type] : 1;
    return call->count * width * (collective_info(call->kind)->trips == 1 ? (uint64_t)size : 1);
}

static struct handle *described_handle(const struct nccl_call *call)
{
    struct handle *handle = handle_of(call->key);
    handle = handle ? handle : handle_add(call->key, 0);
    int size;
    int rank;
    if (handle && !handle->communicator && call->describe(call->key, call->caller, &size, &rank))
        handle_describe(handle, size, rank);
    return handle && handle->communicator ? handle : NULL;
}

/* Finding a line is slow, so it is done ever more seldom. The first calls may be start-up's. */
static struct site *site_if_due(const struct nccl_call *call, struct thread *thread,
                                struct handle *handle, uint64_t bytes)
{
    uint32_t count =
        ++handle->calls[hash_place(size_class_of(bytes) << 4 | call->kind, CALL_COUNTERS)];
    if (count & (count - 1))
        return NULL;
    bool is_for_another = thread->is_autograds && host_stacks_are_read();
    return (is_for_another ? site_in_backward : site_of)(&(struct call){call->name, call->caller},
                                                         &thread->stacks);
}

static void record(const struct nccl_call *call, struct thread *thread)
{
    struct handle *handle = described_handle(call);
    if (!handle) {
        note_gap(GAP_COLLECTIVES_FULL);
        return;
    }
    /* One rank has nobody to talk to, and NCCL launches nothing for it. */
    if (handle->communicator->size < 2)
        return;
    uint64_t bytes = bytes_of_call(call, handle->communicator->size);
    local.inside = true;
    struct site *site = site_if_due(call, thread, handle, bytes);
    queue_add(thread, (struct event){.collective = {handle->communicator, site, size_pack(bytes),
                                                    (uint32_t)hash_mix((uintptr_t)call->buffer),
                                                    (uint8_t)call->kind, thread->is_autograds},
                                     EVENT_COLLECTIVE});
    local.inside = false;
}

bool nccl_call_begin(const struct nccl_call *call)
{
    KEEP_ERRNO;
    struct thread *thread =
        call->key && hot.watching && !local.inside && session_started() ? this_thread() : NULL;
    if (!thread || thread->is_in_nccl)
        return false;
    thread->is_in_nccl = true;
    record(call, thread);
    return true;
}

void nccl_call_end(void)
{
    if (local.thread)
        local.thread->is_in_nccl = false;
}
