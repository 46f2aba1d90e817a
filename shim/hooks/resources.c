#include "shim/hooks/resources.h"

#include "shim/callsite/sites.h"
#include "shim/hooks/waits.h"
#include "shim/timing/sampler.h"
#include "shim/track/captures.h"
#include "shim/track/queue.h"

enum {
    MOST_KIB = (1 << 28) - 1,
};

static void add(const struct call *call, enum event_kind kind, enum resource resource,
                uintptr_t handle, size_t bytes, uint64_t ticks)
{
    if (resource_has_size(resource))
        hot.memory_epoch++;
    struct thread *thread = recorder_of(call);
    if (!thread)
        return;
    /* A destroyed handle is charged to the line that made it, and needs no place of its own. */
    bool may_wait = resource_kind(resource)->cost == COSTS_A_WAIT;
    struct site *site =
        kind == EVENT_ALLOCATION || may_wait ? site_of(call, &thread->stacks) : NULL;
    /* These outlive the context that was current. */
    bool has_context = resource != RESOURCE_GRAPH &&
                       (resource != RESOURCE_MODULE || !starts_with(call->name, "cuLibrary"));
    unsigned context = has_context ? current_context(thread) : NO_CONTEXT;
    *queue_next(thread) =
        (struct event){.wait = {.handle = handle,
                                .site = site,
                                .duration = ticks,
                                .resource = resource,
                                .kib = shorter((bytes + 1023) >> 10, MOST_KIB) & MOST_KIB},
                       (uint8_t)kind,
                       (uint8_t)context};
    queue_commit_stamped(thread, call->began ? call->began + ticks : clock_ticks());
    if (may_wait)
        sampler_collect(thread, context);
}

void on_made(const struct call *call, enum resource resource, const void *made, size_t bytes)
{
    uint64_t ticks = ticks_since(call);
    uintptr_t handle;
    if (call->status != CUDA_SUCCESS || !made)
        return;
    memcpy(&handle, made, sizeof(handle));
    add(call, EVENT_ALLOCATION, resource, handle, bytes, ticks);
}

void on_freed(const struct call *call, enum resource resource, uintptr_t handle)
{
    add(call, EVENT_FREE, resource, handle, 0, ticks_since(call));
}

void on_pool_refilled(const struct call *call, size_t bytes, uint64_t ticks)
{
    add(call, EVENT_ALLOCATION, RESOURCE_EMPTIED_POOL, 0, bytes, ticks);
}

void on_first_use(const struct call *call, enum resource resource, uintptr_t handle)
{
    add(call, EVENT_FIRST_USE, resource, handle, 0, ticks_since(call));
}

static _Atomic(CUgraph) lent_graphs[64];

static _Atomic(CUgraph) *lent_graph(CUgraph graph)
{
    return &lent_graphs[hash_place((uintptr_t)graph, COUNT_OF(lent_graphs))];
}

void on_capture_into(const struct call *call, CUgraph graph)
{
    captures_note_graph_edit();
    if (call->status == CUDA_SUCCESS)
        *lent_graph(graph) = graph;
}

void on_captured_graph(const struct call *call, const CUgraph *graph)
{
    if (call->status != CUDA_SUCCESS || !graph)
        return;
    CUgraph lent = *graph;
    captures_note_graph(*graph);
    if (!atomic_compare_exchange_strong(lent_graph(*graph), &lent, NULL))
        on_made(call, RESOURCE_GRAPH, graph, 0);
}

/* An event whose place here is taken is not followed, and another is picked soon after. */
static struct followed_event {
    _Atomic(CUevent) event;
    _Atomic uint8_t context;
} followed_events[4096];

static struct followed_event *place_of(CUevent event)
{
    return &followed_events[hash_place((uintptr_t)event, COUNT_OF(followed_events))];
}

void before_event_create(struct call *call)
{
    struct thread *thread = local.thread;
    if (thread && (thread->owes_event || random_next(&thread->random) % EVENTS_A_SAMPLE == 0))
        before_wait(call);
}

void on_event_made(const struct call *call, const CUevent *event)
{
    CUevent none = NULL;
    if (!call->began || call->status != CUDA_SUCCESS || !event)
        return;
    uint64_t ticks = ticks_since(call);
    struct followed_event *place = place_of(*event);
    local.thread->owes_event = !atomic_compare_exchange_strong(&place->event, &none, *event);
    if (local.thread->owes_event)
        return;
    place->context = (uint8_t)current_context(local.thread);
    add(call, EVENT_ALLOCATION, RESOURCE_EVENT, (uintptr_t)*event, 0, ticks);
}

/* Before the call, because after it another thread may be given the same handle. */
void before_event_destroy(struct call *call, CUevent event)
{
    struct followed_event *place = place_of(event);
    if (!event || place->event != event)
        return;
    place->event = NULL;
    before_wait(call);
}

void on_event_freed(const struct call *call, CUevent event)
{
    if (call->began)
        on_freed(call, RESOURCE_EVENT, (uintptr_t)event);
}

void followed_events_end_context(CUcontext handle, unsigned context)
{
    (void)handle;
    for (size_t i = 0; i < COUNT_OF(followed_events); i++)
        if (followed_events[i].event && followed_events[i].context == context)
            followed_events[i].event = NULL;
}

void followed_events_after_fork(void)
{
    for (size_t i = 0; i < COUNT_OF(followed_events); i++)
        if (followed_events[i].event)
            followed_events[i].event = NULL;
}
