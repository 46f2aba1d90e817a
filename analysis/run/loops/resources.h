/* What the program holds of each kind of resource, and which line made it. */
#pragma once

#include "analysis/run/streams/streams.h"
#include "analysis/time/growth.h"

enum {
    MAX_RESOURCES = 65536,
    MAX_HOLDERS = 4096,
};

/* One site's part of a stock. */
struct holder {
    UT_hash_handle hh;
    struct holder_key {
        struct stock *stock;
        struct site *site; /* may be NULL */
    } key;
    struct holder *next; /* in its stock */
    uint64_t amount, at_marks[2];
    uint64_t latest;   /* the size of what it made last */
    unsigned enlarged; /* how many times in a row a new size was a larger one */
};

/* All that is live of one kind: on one GPU if it is the GPU's memory, and otherwise anywhere. */
struct stock {
    struct stock *next;
    enum resource resource;
    int ordinal;                                /* of that GPU; otherwise -1 */
    uint64_t amount, count;                     /* the amount is in bytes, if it has a size */
    uint64_t forgotten_amount, forgotten_count; /* part of those, for which the table had no room */
    struct growth growth;
    struct holder *holders;
};

struct resources {
    struct live_resource *table;
    struct holder *holders;
    struct stock *stocks;
    struct mapping *mappings;
    uint64_t allocations[MEMORY_HOMES];
    bool has_run_out; /* an allocation of a GPU's memory has failed */
};

/*
 * For EVENT_ALLOCATION and the kinds after it, on the GPU of that ordinal or with -1 on none.
 * Returns the site that made the thing, or NULL.
 */
struct site *resources_add(struct resources *resources, const struct event *event, int ordinal,
                           struct level now);
void resources_add_memory(struct resources *resources, const struct memory_event *memory,
                          struct level now);
void resources_end_context(struct resources *resources, unsigned context);
/* The site whose part has grown most of late; NULL if it is not known. */
const struct site *stock_grower(const struct stock *stock);
/* Whether each new size that this site asks for is larger than the one before. */
bool stock_grows_in_size(const struct stock *stock);

/* `ordinal` matters only for a GPU's own memory. */
static inline bool stock_is_in(const struct stock *stock, enum memory_home home, int ordinal)
{
    return resource_kind(stock->resource)->home == home &&
           (home != ON_THE_GPU || stock->ordinal == ordinal);
}

uint64_t resources_bytes_in(const struct resources *resources, enum memory_home home, int ordinal);
