/* One thing that the host did, as the shim hands it to the ledger. */
#pragma once

#include "analysis/core/catalog.h"

enum event_kind {
    EVENT_LAUNCH,         /* shape (NULL if it could not be analysed); value is the grid */
    EVENT_CAPTURED,       /* the same, but recorded into a graph instead of run */
    EVENT_GRAPH_LAUNCH,   /* nothing more */
    EVENT_STREAM_CREATE,  /* value has the flags in its high half and the priority in its low */
    EVENT_STREAM_DESTROY, /* in any context, if the context is NO_CONTEXT */
    EVENT_STREAM_SYNC,    /* the three syncs have `blocked` */
    EVENT_EVENT_SYNC,
    EVENT_DEVICE_SYNC,
    EVENT_CONTEXT_START, /* gpu */
    EVENT_CONTEXT_END,
};

enum {
    MAX_CONTEXTS = 255,
    NO_CONTEXT = MAX_CONTEXTS,
    LEGACY_STREAM = 1,
};

#define MAX_BLOCKED ((UINT64_C(1) << 48) - 1)

struct event {
    uint64_t time; /* ns, by the time that the ledger sees it; so is `blocked` */
    uintptr_t stream;
    union {
        struct shape *shape;
        const struct gpu *gpu;
    };
    uint64_t value;
    uint64_t kind : 8, context : 8, blocked : 48;
};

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
