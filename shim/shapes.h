/*
 * From a launch to its analysed shape, through a table of the thread's own. Driver handles are
 * remembered only here, and only until the epoch changes, so a reused handle is never stale.
 */
#pragma once

#include "shim/describe.h"
#include "shim/threads.h"

struct shape_entry {
    struct launch_key {
        CUfunction function;
        uint64_t block_and_shared;
        uint32_t rest;
        uint32_t epoch; /* an entry of another epoch is a free one */
    } key;
    struct shape *shape;
};

extern atomic_uint shape_epoch;

void forget_shapes(void);
/* Forgets shapes only if the setting differs from its last: libraries repeat them at each launch.
 */
void shapes_note_setting(const void *handle, uint64_t setting, int value);
struct shape *shape_look_up(struct thread *thread, const struct call *call,
                            const struct launch *launch, unsigned context, struct launch_key key);

/* The fields are wide enough for any launch that the driver accepts. */
static inline struct launch_key launch_key(const struct launch *launch, unsigned context)
{
    struct dim block = launch->block;
    struct dim cluster = launch->cluster;
    return (struct launch_key){
        launch->function,
        (uint64_t)launch->dynamic_shared << 32 | block.x | block.y << 11 | block.z << 22,
        context | cluster.x << 8 | cluster.y << 13 | cluster.z << 18 |
            (uint32_t)launch->cooperative << 23 | (uint32_t)(launch->carveout + 1) << 24,
        shape_epoch,
    };
}

/* The entry that holds `key`, or the free one where it belongs. */
static inline struct shape_entry *shape_entry(const struct shape_cache *cache,
                                              struct launch_key key)
{
    uint64_t index = hash_mix((uintptr_t)key.function ^ hash_mix(key.block_and_shared + key.rest));
    for (;; index++) {
        struct shape_entry *entry = &cache->entries[index & cache->mask];
        if (entry->key.epoch != key.epoch ||
            (entry->key.function == key.function && entry->key.rest == key.rest &&
             entry->key.block_and_shared == key.block_and_shared))
            return entry;
    }
}

/* NULL if the launch cannot be analysed. */
static inline struct shape *shape_of(struct thread *thread, const struct call *call,
                                     const struct launch *launch, unsigned context)
{
    struct launch_key key = launch_key(launch, context);
    if (thread->shapes.epoch == key.epoch) {
        const struct shape_entry *entry = shape_entry(&thread->shapes, key);
        if (entry->key.epoch == key.epoch)
            return entry->shape;
    }
    return shape_look_up(thread, call, launch, context, key);
}
