/*
 * From a launch to its analysed configuration, through a table of the thread's own. Driver handles
 * are remembered only here, and only until the epoch changes, so a reused handle is never stale.
 */
#pragma once

#include "shim/track/describe.h"
#include "shim/track/threads.h"

/* Half a cache line. */
struct configuration_entry {
    struct launch_key {
        uint64_t function; /* its handle, mixed with hot.settings; 0 in a free entry */
        uint64_t block_and_shared;
        uint32_t rest;
    } __attribute__((packed, aligned(4))) key;
    uint16_t countdown; /* launches until the sampler is asked */
    uint16_t successor; /* the index of the entry that followed this one last time */
    struct configuration *configuration;
};

/* Each thread empties its table, so that every kernel is sampled as at its first launch. */
void configurations_restart(void);
void forget_configurations(void);
/* It changes whenever a handle may have come to stand for another kernel. */
unsigned configurations_unloads(void);
void configurations_end_context(CUcontext handle, unsigned number);
/*
 * Libraries repeat a setting at each launch, and programs switch one back and forth. hot.settings
 * is a hash of their present values, so entries that were made under earlier values come back into
 * use when those values do.
 */
void configurations_note_setting(const void *handle, uint64_t setting, int value);
/* For a launch that the driver has accepted. NULL if it cannot be analysed. */
struct configuration *configuration_of(struct thread *thread, const struct call *call,
                                       const struct launch *launch, unsigned context);

/* The fields are wide enough for any launch that the driver accepts. */
ALWAYS_INLINE struct launch_key launch_key(const struct launch *launch, unsigned context)
{
    struct dim block = launch->block;
    struct dim cluster = launch->cluster;
    return (struct launch_key){
        (uintptr_t)launch->function ^ atomic_load_explicit(&hot.settings, memory_order_relaxed),
        (uint64_t)launch->dynamic_shared << 32 | block.x | block.y << 11 | block.z << 22,
        context | cluster.x << 8 | cluster.y << 13 | cluster.z << 18 |
            (uint32_t)launch->cooperative << 23 | (uint32_t)(launch->carveout + 1) << 24 |
            (uint32_t)(launch->shared_mode == MODE_PREFER_OVERSIZED) << 31,
    };
}

ALWAYS_INLINE bool holds(const struct configuration_entry *entry, struct launch_key key)
{
    return entry->key.function == key.function && entry->key.rest == key.rest &&
           entry->key.block_and_shared == key.block_and_shared;
}

/* The entry that holds `key`, or the free one where it belongs. */
ALWAYS_INLINE struct configuration_entry *
configuration_entry(const struct configuration_cache *cache, struct launch_key key)
{
    uint64_t index = hash_spread(key.function + key.block_and_shared + key.rest) >> 40;
    for (;; index++) {
        struct configuration_entry *entry = &cache->entries[index & cache->mask];
        if (holds(entry, key) || !entry->key.function)
            return entry;
    }
}

ALWAYS_INLINE bool configurations_are_current(const struct thread *thread)
{
    return thread->configurations.epoch == hot.configuration_epoch;
}

ALWAYS_INLINE struct configuration_entry *cached_configuration(const struct thread *thread,
                                                               struct launch_key key)
{
    struct configuration_entry *entry = configurations_are_current(thread)
                                            ? configuration_entry(&thread->configurations, key)
                                            : NULL;
    return entry && entry->key.function ? entry : NULL;
}

/*
 * As configuration_entry, in a table that is current. With thousands of kernels the entry is in no
 * near cache, but programs repeat themselves: so each launch fetches the entry that came next last
 * time.
 */
ALWAYS_INLINE struct configuration_entry *next_configuration(struct configuration_cache *cache,
                                                             struct launch_key key)
{
    struct configuration_entry *entry = cache->expected;
    if (!holds(entry, key)) {
        entry = configuration_entry(cache, key);
        cache->latest->successor = (uint16_t)(entry - cache->entries);
    }
    cache->latest = entry;
    cache->expected = &cache->entries[entry->successor];
    __builtin_prefetch(cache->expected);
    return entry;
}
