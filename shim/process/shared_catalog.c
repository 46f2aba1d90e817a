#include "shim/process/shared_catalog.h"

#include <stdlib.h>

#include "shim/os/locks.h"
#include "shim/process/gaps.h"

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

const char *shared_catalog_string(const char *bytes)
{
    lock_take(LOCK_CATALOG);
    const struct string *string = catalog_label(&catalog, bytes);
    lock_release(LOCK_CATALOG);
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

struct site *shared_catalog_site(uint64_t key, const struct place *place)
{
    bool in_python = place && place->python_file;
    lock_take(LOCK_CATALOG);
    struct site *site = catalog_site(&catalog, key, in_python ? place : NULL);
    if (!site && !in_python)
        site = native_site(key, place);
    lock_release(LOCK_CATALOG);
    if (place && !site)
        note_gap(GAP_SITES_FULL);
    return site;
}

struct kernel *shared_catalog_kernel(const char *symbol, const struct gpu *gpu,
                                     const struct kernel_facts *facts, const struct site *site)
{
    lock_take(LOCK_CATALOG);
    struct kernel *kernel = catalog_kernel(&catalog, symbol, gpu, facts, site);
    lock_release(LOCK_CATALOG);
    return kernel;
}

struct configuration *shared_catalog_find(const char *symbol, const struct gpu *gpu,
                                          const struct kernel_facts *facts,
                                          const struct launch_config *config, bool *has_room)
{
    lock_take(LOCK_CATALOG);
    struct configuration *configuration =
        catalog_find(&catalog, symbol, gpu, facts, config, has_room);
    lock_release(LOCK_CATALOG);
    return configuration;
}

struct configuration *shared_catalog_configuration(struct kernel *kernel,
                                                   const struct launch_config *config,
                                                   const struct site *site)
{
    lock_take(LOCK_CATALOG);
    struct configuration *configuration = catalog_configuration(&catalog, kernel, config, site);
    lock_release(LOCK_CATALOG);
    return configuration;
}

void shared_catalog_after_fork(void)
{
    catalog = (struct catalog){0};
    aliases = NULL;
}
