#include "shim/track/configurations.h"

#include <stdlib.h>

enum {
    FIRST_CACHE_SIZE = 64,
    LARGEST_CACHE_SIZE = 32768,
    SETTING_BUCKETS = 4096,
    SETTINGS_A_BUCKET = 8,
};

/*
 * Settings by fingerprint: the high half tells what was set, and the low half its value and the
 * epoch of unloads, so that old ones never match.
 */
static _Atomic uint64_t settings[SETTING_BUCKETS][SETTINGS_A_BUCKET];
static atomic_uint unloads;

/* By twos, so that it stays odd, and never wraps round to that of a thread with no table. */
void configurations_restart(void)
{
    hot.configuration_epoch += 2;
}

void forget_configurations(void)
{
    unloads++;
    configurations_restart();
}

unsigned configurations_unloads(void)
{
    return unloads;
}

/* A bucket fills from the front and is never emptied, so no setting has two places in it. */
static _Atomic uint64_t *slot_of_setting(uint64_t subject)
{
    _Atomic uint64_t *bucket = settings[subject % SETTING_BUCKETS];
    for (int i = 0; i < SETTINGS_A_BUCKET; i++)
        if (!bucket[i] || bucket[i] >> 32 == subject >> 32)
            return &bucket[i];
    return &bucket[subject / SETTING_BUCKETS % SETTINGS_A_BUCKET];
}

void configurations_note_setting(const void *handle, uint64_t setting, int value)
{
    uint64_t subject = hash_mix(hash_mix((uintptr_t)handle) + setting);
    uint64_t fingerprint = (subject & ~(uint64_t)UINT32_MAX) |
                           (uint32_t)hash_mix((uint64_t)unloads << 32 | (uint32_t)value);
    _Atomic uint64_t *slot = slot_of_setting(subject);
    if (*slot == fingerprint)
        return;
    uint64_t before = atomic_exchange(slot, fingerprint);
    /* A setting that is new, or that crowds another out, leaves a value that is not in the hash. */
    if (before >> 32 != subject >> 32)
        configurations_restart();
    else
        hot.settings ^= hash_mix(hash_mix(before)) ^ hash_mix(hash_mix(fingerprint));
}

static bool grow(struct configuration_cache *cache, size_t size)
{
    struct configuration_entry *entries = aligned_alloc(CACHE_LINE, size * sizeof(*entries));
    if (!entries)
        return false;
    memset(entries, 0, size * sizeof(*entries));
    struct configuration_cache grown = {entries,     cache->epoch, (uint16_t)(size - 1),
                                        cache->used, entries,      entries};
    for (size_t i = 0; cache->entries && i <= cache->mask; i++)
        if (cache->entries[i].key.function)
            *configuration_entry(&grown, cache->entries[i].key) = cache->entries[i];
    free(cache->entries);
    *cache = grown;
    return true;
}

/* Back to the first size, so that a program which ends many epochs has little to clear each time.
 */
static bool empty(struct configuration_cache *cache, unsigned epoch)
{
    if (!cache->entries && !grow(cache, FIRST_CACHE_SIZE))
        return false;
    struct configuration_entry *entries =
        memset(cache->entries, 0, FIRST_CACHE_SIZE * sizeof(*entries));
    *cache =
        (struct configuration_cache){entries, epoch, FIRST_CACHE_SIZE - 1, 0, entries, entries};
    return true;
}

static bool make_room(struct configuration_cache *cache, unsigned epoch)
{
    size_t size = cache->mask + 1U;
    if (cache->epoch != epoch || cache->used >= LARGEST_CACHE_SIZE / 2)
        return empty(cache, epoch);
    return cache->used < size / 2 || grow(cache, size * 2);
}

/* A table that is emptied often must not bring a sample each time. */
static uint16_t first_countdown(struct thread *thread, const struct configuration *configuration)
{
    unsigned gap = configuration ? configuration->sample_gap : 0;
    return (uint16_t)(gap > 1 ? random_next(&thread->random) % gap : 0);
}

struct configuration *configuration_of(struct thread *thread, const struct call *call,
                                       const struct launch *launch, unsigned context)
{
    unsigned epoch = hot.configuration_epoch;
    struct launch_key key = launch_key(launch, context);
    const struct configuration_entry *known = cached_configuration(thread, key);
    if (known)
        return known->configuration;
    struct configuration *configuration = describe_launch(call, launch, context);
    if (launch->function && key.function && make_room(&thread->configurations, epoch)) {
        *configuration_entry(&thread->configurations, key) = (struct configuration_entry){
            key, first_countdown(thread, configuration), .configuration = configuration};
        thread->configurations.used++;
    }
    return configuration;
}

void configurations_end_context(CUcontext handle, unsigned number)
{
    (void)handle;
    (void)number;
    forget_configurations();
}
