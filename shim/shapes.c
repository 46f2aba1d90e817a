#include "shim/shapes.h"

#include <stdlib.h>

enum {
    FIRST_CACHE_SIZE = 64,
    LARGEST_CACHE_SIZE = 32768,
    REMEMBERED_SETTINGS = 1024,
};

/* Fingerprints of recent settings. They include the epoch of unloads, so old ones never match. */
static _Atomic uint64_t settings[REMEMBERED_SETTINGS];
static atomic_uint unloads;

void forget_shapes(void)
{
    unloads++;
    hot.shape_epoch++;
}

void shapes_note_setting(const void *handle, uint64_t setting, int value)
{
    uint64_t subject = hash_mix(hash_mix((uintptr_t)handle) + setting);
    uint64_t fingerprint = hash_mix(subject + ((uint64_t)unloads << 32 | (uint32_t)value));
    if (atomic_exchange(&settings[subject % REMEMBERED_SETTINGS], fingerprint) != fingerprint)
        hot.shape_epoch++;
}

/* Moves to a table twice the size; at the largest size, to an empty one. */
static bool grow(struct shape_cache *cache)
{
    uint32_t old_size = cache->entries ? cache->mask + 1 : 0;
    uint32_t size = old_size ? old_size * 2 : FIRST_CACHE_SIZE;
    if (size > LARGEST_CACHE_SIZE) {
        memset(cache->entries, 0, old_size * sizeof(*cache->entries));
        cache->used = 0;
        return true;
    }
    struct shape_cache grown = *cache;
    grown.entries = calloc(size, sizeof(*grown.entries));
    grown.mask = size - 1;
    if (!grown.entries)
        return false;
    for (uint32_t i = 0; i < old_size; i++)
        if (cache->entries[i].key.epoch == cache->epoch)
            *shape_entry(&grown, cache->entries[i].key) = cache->entries[i];
    free(cache->entries);
    *cache = grown;
    return true;
}

struct shape *shape_of(struct thread *thread, const struct call *call, const struct launch *launch,
                       unsigned context)
{
    struct launch_key key = launch_key(launch, context);
    const struct shape_entry *known = cached_shape(thread, key);
    if (known)
        return known->shape;
    struct shape *shape = describe_launch(call, launch, context);
    struct shape_cache *cache = &thread->shapes;
    if (!key.epoch || (!cache->entries && !grow(cache)))
        return shape;
    if (cache->epoch != key.epoch) {
        cache->epoch = key.epoch;
        cache->used = 0;
    }
    if (cache->used * 2 <= cache->mask || grow(cache)) {
        *shape_entry(cache, key) = (struct shape_entry){key, shape, 0};
        cache->used++;
    }
    return shape;
}
