/* One thing that the host did, as the shim hands it to the state of the run. */
#pragma once

#include "analysis/gpu/connections.h"
#include "analysis/run/busy/shape.h"
#include "analysis/run/kernels/catalog.h"
#include "analysis/run/ranks/kinds.h"
#include "analysis/run/resource.h"
#include "analysis/time/timings.h"

/* Each kind names the member of struct event that it fills. */
enum event_kind {
    EVENT_LAUNCH,   /* launch */
    EVENT_CAPTURED, /* launch, recorded into a graph instead of run */
    EVENT_SAMPLE,   /* sample */
    EVENT_WORK,     /* work */
    EVENT_PLACE,    /* site; of the work that its thread gives next, if the poller asked */
    EVENT_STACK,    /* stack; of its thread's next launch */
    EVENT_PRODUCT,  /* shape; its thread has called cuBLAS */
    EVENT_PRODUCT_END,
    EVENT_STREAM_CREATE,  /* stream */
    EVENT_STREAM_DESTROY, /* stream; in any context, if the context is NO_CONTEXT */
    EVENT_CONTEXT_START,  /* gpu */
    EVENT_CONTEXT_END,
    EVENT_GRAPH_START,   /* graph */
    EVENT_GRAPH_NODE,    /* node */
    EVENT_GRAPH_ENABLED, /* node_switch */
    EVENT_GRAPH_STAMP,   /* node_time */
    EVENT_GRAPH_END,     /* graph */
    EVENT_MEMORY,        /* memory; in a call that does not make the host wait */
    EVENT_COLLECTIVE,    /* collective; before the launch of its kernel */
    /* The rest are calls in which the host waited, and fill `wait`. */
    EVENT_STREAM_SYNC,
    EVENT_EVENT_SYNC,
    EVENT_DEVICE_SYNC,
    EVENT_BLOCKING_COPY, /* these three follow the EVENT_WORK of the same call */
    EVENT_BLOCKING_FILL,
    EVENT_PAGEABLE_COPY,
    EVENT_ALLOCATION, /* of any kind of resource */
    EVENT_FREE,
    EVENT_FIRST_USE, /* the first launch of a graph, which uploads it */
};

enum {
    MAX_CONTEXTS = 255,
    NO_CONTEXT = MAX_CONTEXTS,
    LEGACY_STREAM = 1,
};

enum {
    /* A launch and its sample, which comes later, have the same ticket. They count from 1. */
    TICKETS = 2048
};

/* Without padding at a payload's end, an event has 40 bytes. Grids are as grid_pack makes them. */
#define PAYLOAD __attribute__((packed, aligned(4)))

struct event {
    uint64_t time; /* in ns by the time that the run sees it; so is a wait's duration */
    union PAYLOAD {
        struct PAYLOAD {
            uintptr_t stream;
            struct configuration *configuration; /* NULL if it was not analysed */
            uint64_t grid;

            uint16_t ticket; /* of its sample; 0 for none */
        } launch;
        struct PAYLOAD {
            uint64_t ns;
            enum sample_kind kind;
            uint16_t ticket;
        } sample;
        struct PAYLOAD work_event {
            uintptr_t stream;
            enum stream_op op;
            union PAYLOAD {
                uint64_t bytes;       /* of a copy or a memset */
                uintptr_t cuda_event; /* that is recorded or waited for */
                uint64_t graph;       /* the id of one that is launched */
            };
            uint16_t ticket; /* of the sample of a graph */
            bool may_run_host_code;
            bool has_wait;  /* its call blocked the host, and that event follows */
            bool is_pinned; /* known only of a large copy that blocks */
            bool prefetches;
            bool is_gloos; /* a copy by one of the threads of PyTorch's gloo backend */
        } work;
        struct PAYLOAD {
            uintptr_t handle;
            int priority;
            bool non_blocking;
        } stream;
        const struct gpu *gpu;
        struct site *site; /* may be NULL */
        struct stack *stack;
        struct shape shape;
        struct PAYLOAD {
            uint64_t id;
            uint32_t node_count;
            bool has_other_work; /* such as copies or conditional nodes */
        } graph;
        struct PAYLOAD {
            uint64_t graph;
            struct configuration *configuration;
            uint64_t grid;
            uint32_t index;
        } node;
        struct PAYLOAD {
            uint64_t graph;
            uint32_t index;
            bool enabled;
        } node_switch;
        struct PAYLOAD {
            uint64_t graph;
            uint32_t index;
            float ns;
        } node_time;
        struct PAYLOAD memory_event {
            uintptr_t handle; /* an address, or what cuMemCreate gave */
            union PAYLOAD {
                struct site *site; /* that made it; may be NULL */
                uintptr_t address; /* of a mapping */
            };
            uint64_t bytes;
            uint8_t change, resource; /* enum memory_change, enum resource */
            int8_t ordinal;           /* of the GPU that holds it; -1 if none is known to */
        } memory;
        struct PAYLOAD {
            const struct communicator *communicator;
            struct site *site; /* NULL in all but a few */
            uint32_t size;     /* as size_pack makes it */
            uint32_t buffer;   /* a hash of its address */
            uint8_t kind;      /* enum collective_kind */
            bool is_in_backward;
        } collective;
        struct PAYLOAD {
            union PAYLOAD {
                uintptr_t stream;
                uintptr_t cuda_event; /* for EVENT_EVENT_SYNC */
                uintptr_t handle;     /* of a resource; 0 if it is not known */
            };
            struct site *site; /* may be NULL */
            uint64_t duration;
            union PAYLOAD {
                uint32_t size; /* of a copy, as size_pack makes it */
                struct PAYLOAD {
                    enum resource resource : 4;
                    uint32_t kib : 28;
                };
            };
        } wait;
    };
    uint8_t kind;
    uint8_t context;
    uint16_t marker; /* see window.h; 0 for none */
};
_Static_assert(sizeof(struct event) == 40, "a launch pays for each byte of its event");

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

/* It is exact below 2 GiB. From there on the top bit is set, and the rest counts KiB. */
#define SIZE_IN_KIB (UINT32_C(1) << 31)

static inline uint32_t size_pack(uint64_t bytes)
{
    return (uint32_t)(bytes < SIZE_IN_KIB ? bytes
                                          : SIZE_IN_KIB | shorter(bytes >> 10, SIZE_IN_KIB - 1));
}

static inline uint64_t size_unpack(uint32_t size)
{
    return size & SIZE_IN_KIB ? (uint64_t)(size - SIZE_IN_KIB) << 10 : size;
}

static inline uint64_t bytes_of_copy(const struct event *wait)
{
    return size_unpack(wait->wait.size);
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
