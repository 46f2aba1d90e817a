/* The things that a program makes through the driver, and has to give back. */
#pragma once

#include <stdbool.h>

enum resource {
    RESOURCE_MEMORY,
    RESOURCE_PINNED,
    RESOURCE_MANAGED,
    RESOURCE_PHYSICAL, /* from cuMemCreate */
    RESOURCE_HOST_PHYSICAL,
    RESOURCE_POOLED, /* one allocation from a stream-ordered pool */
    RESOURCE_HOST_POOLED,
    RESOURCE_MANAGED_POOLED,
    RESOURCE_EMPTIED_POOL, /* no handle: a pool that is over its release threshold has had to grow
                            */
    RESOURCE_REGISTERED,
    RESOURCE_STREAM,
    RESOURCE_EVENT,
    RESOURCE_GRAPH,
    RESOURCE_EXECUTABLE,
    RESOURCE_MODULE,
    RESOURCES,
};

/* How the account treats the time in the calls that make and destroy it. */
enum resource_cost {
    COSTS_NOTHING,
    COSTS_A_WAIT,
    COSTS_SET_UP,
    COSTS_MAPPING,
};

enum {
    /* Making an event takes less time than finding its place, so only one in this many is seen. */
    EVENTS_A_SAMPLE = 32
};

/* Whose memory it takes. */
enum memory_home {
    NOT_MEMORY,
    ON_THE_GPU,
    ON_THE_HOST,
    ON_EITHER, /* managed memory, which moves between them */
    MEMORY_HOMES,
};

struct resource_kind {
    const char *words;      /* for many of them */
    enum resource freed_as; /* kinds that one call can give back have the same */
    enum resource_cost cost;
    enum memory_home home;
    bool outlives_context;
};

static inline const struct resource_kind *resource_kind(enum resource resource)
{
    // clang-format off
    static const struct resource_kind kinds[RESOURCES] = {
        {"device memory",          RESOURCE_MEMORY,       COSTS_A_WAIT,  ON_THE_GPU},
        {"pinned memory",          RESOURCE_PINNED,       COSTS_A_WAIT,  ON_THE_HOST},
        {"managed memory",         RESOURCE_MEMORY,       COSTS_A_WAIT,  ON_EITHER},
        {"device memory",          RESOURCE_PHYSICAL,     COSTS_NOTHING, ON_THE_GPU,  true},
        {"pinned memory",          RESOURCE_PHYSICAL,     COSTS_NOTHING, ON_THE_HOST, true},
        {"pooled device memory",   RESOURCE_MEMORY,       COSTS_NOTHING, ON_THE_GPU,  true},
        {"pooled host memory",     RESOURCE_MEMORY,       COSTS_NOTHING, ON_THE_HOST, true},
        {"pooled managed memory",  RESOURCE_MEMORY,       COSTS_NOTHING, ON_EITHER,   true},
        {"pools",                  RESOURCE_EMPTIED_POOL, COSTS_MAPPING},
        {"registered host memory", RESOURCE_REGISTERED,   COSTS_SET_UP,  ON_THE_HOST},
        {"streams",                RESOURCE_STREAM,       COSTS_SET_UP},
        {"events",                 RESOURCE_EVENT,        COSTS_SET_UP},
        {"graphs",                 RESOURCE_GRAPH,        COSTS_NOTHING},
        {"executable graphs",      RESOURCE_EXECUTABLE,   COSTS_SET_UP},
        {"modules",                RESOURCE_MODULE,       COSTS_SET_UP},
    };
    // clang-format on
    return &kinds[resource];
}

static inline bool resource_has_size(enum resource resource)
{
    return resource_kind(resource)->home != NOT_MEMORY;
}

/* How many the one that was seen stands for. */
static inline unsigned resource_weight(enum resource resource)
{
    return resource == RESOURCE_EVENT ? EVENTS_A_SAMPLE : 1;
}

/* What a call does to memory from a pool or from cuMemCreate. */
enum memory_change {
    MEMORY_MADE,
    MEMORY_RELEASED,
    MEMORY_RETAINED,
    MEMORY_MAPPED,
    MEMORY_UNMAPPED,
};
