/* One thing that the host did, as the shim hands it to the ledger. */
#pragma once

#include "analysis/core/catalog.h"

enum event_kind {
    EVENT_LAUNCH,   /* shape (NULL if not analysed); value: the grid; extra: is it dependent? */
    EVENT_CAPTURED, /* the same, but recorded into a graph instead of run */
    EVENT_SAMPLE,   /* shape; value: the grid; stream: its time in ns; extra: first launch? */
    EVENT_WORK,     /* extra: a stream_op; value: the CUDA event, the graph's id, or bytes */

    EVENT_STREAM_CREATE,  /* value: the flags; extra: the priority */
    EVENT_STREAM_DESTROY, /* in any context, if the context is NO_CONTEXT */
    EVENT_CONTEXT_START,  /* gpu */
    EVENT_CONTEXT_END,

    /* For these, `stream` is the graph's id, and `extra` a count or an index of nodes. */
    EVENT_GRAPH_START,
    EVENT_GRAPH_NODE,    /* shape; value: the grid */
    EVENT_GRAPH_ENABLED, /* value: whether */
    EVENT_GRAPH_END,

    /* From here on the host waited: value is for how long, site is where, extra has any bytes. */
    EVENT_STREAM_SYNC,
    EVENT_EVENT_SYNC, /* stream: the CUDA event */
    EVENT_DEVICE_SYNC,
    EVENT_BLOCKING_COPY, /* these three follow the EVENT_WORK of the same call */
    EVENT_BLOCKING_FILL,
    EVENT_PAGEABLE_COPY,
    EVENT_ALLOCATION,
    EVENT_FREE,
};

enum {
    MAX_CONTEXTS = 255,
    NO_CONTEXT = MAX_CONTEXTS,
    LEGACY_STREAM = 1,
};

struct event {
    uint64_t time; /* in ns by the time that the ledger sees it; so is a wait */
    uintptr_t stream;
    union {
        struct shape *shape;
        struct site *site;
        const struct gpu *gpu;
    };
    uint64_t value;
    uint8_t kind;
    uint8_t context;
    uint16_t probe; /* see window.h; 0 for none */
    uint32_t extra;
};

static inline bool event_is_wait(const struct event *event)
{
    return event->kind >= EVENT_STREAM_SYNC;
}

/* Real handles are aligned pointers, so these keys cannot be mistaken for one. */
static inline uintptr_t per_thread_stream(uintptr_t thread_serial)
{
    return thread_serial << 2 | 2;
}

static inline bool is_per_thread_stream(uintptr_t stream)
{
    return (stream & 3) == 2;
}

/* An accepted grid has y and z below 65,536. */
static inline uint64_t grid_pack(struct dim grid)
{
    return grid.x | (uint64_t)grid.y << 32 | (uint64_t)grid.z << 48;
}

static inline struct dim grid_unpack(uint64_t packed)
{
    return (struct dim){(uint32_t)packed, (uint16_t)(packed >> 32), (uint16_t)(packed >> 48)};
}
