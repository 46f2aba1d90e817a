#include "shim/registry.h"

#include <pthread.h>
#include <stdlib.h>

#include "shim/journal.h"
#include "shim/sites.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct catalog catalog;

/*
 * A caller's key for a native site is made of addresses, and a library that is loaded again may lie
 * elsewhere, or where another did. So the catalog knows such a site by its libraries and offsets,
 * and this table leads there from the addresses, until the next unload.
 */
static struct alias {
    uint64_t key;
    struct site *site;
} * aliases;

enum {
    ALIASES = MAX_SITES
};

const char *registry_string(const char *bytes)
{
    pthread_mutex_lock(&lock);
    const struct string *string = catalog_label(&catalog, bytes);
    pthread_mutex_unlock(&lock);
    return string ? string->bytes : NULL;
}

static uint64_t key_of_place(const struct place *place)
{
    uint64_t key = hash_mix((uintptr_t)place->call);
    for (int i = 0; i < place->frame_count; i++) {
        const struct frame *frame = &place->frames[i];
        key = hash_mix(key ^ hash_bytes(frame->library, strlen(frame->library)));
        key = hash_mix(key ^ frame->offset);
    }
    return key;
}

static struct site *native_site(uint64_t key, const struct place *place)
{
    if (!aliases && !(aliases = calloc(ALIASES, sizeof(*aliases))))
        return place ? catalog_site(&catalog, key_of_place(place), place) : NULL;
    struct alias *alias = &aliases[key % ALIASES];
    key += hot.unload_epoch * (uint64_t)ALIASES;
    if (place)
        *alias = (struct alias){key, catalog_site(&catalog, key_of_place(place), place)};
    return alias->key == key ? alias->site : NULL;
}

struct site *registry_site(uint64_t key, const struct place *place)
{
    bool in_python = place && place->python_file;
    pthread_mutex_lock(&lock);
    struct site *site = catalog_site(&catalog, key, in_python ? place : NULL);
    if (!site && !in_python)
        site = native_site(key, place);
    pthread_mutex_unlock(&lock);
    if (place && !site)
        journal_note_gap(GAP_SITES_FULL);
    return site;
}

struct kernel *registry_kernel(const char *symbol, const struct gpu *gpu,
                               const struct kernel_facts *facts, const struct site *site)
{
    pthread_mutex_lock(&lock);
    struct kernel *kernel = catalog_kernel(&catalog, symbol, gpu, facts, site);
    pthread_mutex_unlock(&lock);
    return kernel;
}

struct shape *registry_shape(const struct call *call, const char *symbol, const struct gpu *gpu,
                             const struct kernel_facts *facts, const struct launch_config *config)
{
    pthread_mutex_lock(&lock);
    struct shape *shape = catalog_find(&catalog, symbol, gpu, facts, config);
    pthread_mutex_unlock(&lock);
    if (shape)
        return shape;
    const struct site *site = site_of_launch(call);
    struct kernel *kernel = registry_kernel(symbol, gpu, facts, site);
    pthread_mutex_lock(&lock);
    shape = kernel ? catalog_shape(&catalog, kernel, config, site) : NULL;
    pthread_mutex_unlock(&lock);
    return shape;
}

void registry_after_fork(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    catalog = (struct catalog){0};
    aliases = NULL;
}
