#include "analysis/run/kernels/catalog.h"

#include <stdlib.h>

#include "analysis/base/demangle.h"
#include "analysis/run/kernels/owners.h"

struct string *catalog_string(struct catalog *catalog, const char *bytes)
{
    size_t length = strlen(bytes);
    size_t size = sizeof(struct string) + length + 1;
    struct string *string;
    HASH_FIND(hh, catalog->strings, bytes, length, string);
    if (string || catalog->string_bytes + size > MAX_STRING_BYTES || !(string = calloc(1, size)))
        return string;
    memcpy(string->bytes, bytes, length + 1);
    catalog->string_bytes += size;
    HASH_ADD_KEYPTR(hh, catalog->strings, string->bytes, length, string);
    return unless_unlisted(string, HASH_HOLDS(string));
}

struct string *catalog_label(struct catalog *catalog, const char *bytes)
{
    struct string *string;
    HASH_FIND(hh, catalog->strings, bytes, strlen(bytes), string);
    size_t size = sizeof(struct string) + strlen(bytes) + 1;
    if (string || catalog->label_bytes + size > MAX_LABEL_BYTES)
        return string;
    catalog->label_bytes += size;
    return catalog_string(catalog, bytes);
}

static const char *kept(struct catalog *catalog, const char *bytes, const char *otherwise)
{
    const struct string *string = bytes ? catalog_string(catalog, bytes) : NULL;
    return string ? string->bytes : otherwise;
}

struct site *catalog_site(struct catalog *catalog, uint64_t key, const struct place *place)
{
    struct site *site;
    HASH_FIND_KEY(catalog->sites, &key, site);
    if (site || !place || HASH_COUNT(catalog->sites) >= MAX_SITES ||
        !(site = malloc(sizeof(*site))))
        return site;
    *site = (struct site){.key = key, .place = *place};
    site->place.python_file = kept(catalog, place->python_file, NULL);
    site->place.within = kept(catalog, place->within, NULL);
    site->place.python_function = kept(catalog, place->python_function, NULL);
    site->place.entry = kept(catalog, place->entry, NULL);
    site->is_in_library = is_called_library(place->frames[0].library);
    site->framework = framework_at(place);
    site->entry_role = place->entry ? role_of_entry(place->entry) : ENTRY_OTHER;
    site->place.range = kept(catalog, place->range, NULL);
    for (int i = 0; i < place->frame_count; i++) {
        site->place.frames[i].library = kept(catalog, place->frames[i].library, "");
        site->place.frames[i].build_id = kept(catalog, place->frames[i].build_id, NULL);
    }
    HASH_ADD_KEY(catalog->sites, site);
    return unless_unlisted(site, HASH_HOLDS(site));
}

struct kernel *catalog_kernel(struct catalog *catalog, const char *symbol, const struct gpu *gpu,
                              const struct kernel_facts *facts, const struct site *site)
{
    struct kernel_key key = {catalog_string(catalog, symbol), gpu, *facts};
    if (!key.symbol)
        return NULL;
    struct kernel *kernel;
    HASH_FIND_KEY(catalog->kernels, &key, kernel);
    if (kernel || HASH_COUNT(catalog->kernels) >= MAX_KERNELS ||
        !(kernel = calloc(1, sizeof(*kernel))))
        return kernel;
    kernel->key = key;
    kernel->site = site;
    kernel->owner = owner_of(symbol, site ? site->place.frames[0].library : "");
    HASH_ADD_KEY(catalog->kernels, kernel);
    return unless_unlisted(kernel, HASH_HOLDS(kernel));
}

/* Shared memory often follows the size of the input, and so takes thousands of values in time. */
static struct configuration *find_alike(const struct kernel *kernel, struct launch_config config)
{
    if (kernel->configuration_count < EXACT_CONFIGURATIONS_A_KERNEL ||
        config.driver_blocks_per_sm < 0)
        return NULL;
    for (struct configuration *configuration = kernel->newest_configuration; configuration;
         configuration = configuration->older) {
        config.dynamic_shared = configuration->key.config.dynamic_shared;
        if (memcmp(&config, &configuration->key.config, sizeof(config)) == 0) {
            configuration->shared_varies = true;
            return configuration;
        }
    }
    return NULL;
}

static struct configuration *find_configuration(const struct catalog *catalog,
                                                const struct configuration_key *key)
{
    struct configuration *configuration;
    HASH_FIND_KEY(catalog->configurations, key, configuration);
    return configuration ? configuration : find_alike(key->kernel, key->config);
}

/* `kernel` is NULL if it would be new too. */
static bool has_room_for(const struct catalog *catalog, const struct kernel *kernel)
{
    return HASH_COUNT(catalog->configurations) < MAX_CONFIGURATIONS &&
           (kernel ? kernel->configuration_count < MAX_CONFIGURATIONS_A_KERNEL
                   : HASH_COUNT(catalog->kernels) < MAX_KERNELS);
}

struct configuration *catalog_configuration(struct catalog *catalog, struct kernel *kernel,
                                            const struct launch_config *config,
                                            const struct site *site)
{
    _Static_assert(sizeof(struct configuration_key) ==
                       sizeof(void *) + sizeof(*config) + sizeof(int),
                   "a hash key must have no hidden padding");
    struct configuration_key key = {kernel, *config, 0};
    struct configuration *configuration = find_configuration(catalog, &key);
    if (configuration || !has_room_for(catalog, kernel) ||
        !(configuration = calloc(1, sizeof(*configuration))))
        return configuration;
    configuration->key = key;
    configuration->site = site;

    configuration->fit = fit_of(kernel->key.gpu, &kernel->key.facts, config);
    HASH_ADD_KEY(catalog->configurations, configuration);
    if (HASH_HOLDS(configuration)) {
        configuration->older = kernel->newest_configuration;
        kernel->newest_configuration = configuration;
        kernel->configuration_count++;
    }
    return unless_unlisted(configuration, HASH_HOLDS(configuration));
}

struct configuration *catalog_find(const struct catalog *catalog, const char *symbol,
                                   const struct gpu *gpu, const struct kernel_facts *facts,
                                   const struct launch_config *config, bool *has_room)
{
    struct kernel_key kernel_key = {NULL, gpu, *facts};
    HASH_FIND(hh, catalog->strings, symbol, strlen(symbol), kernel_key.symbol);
    struct configuration_key configuration_key = {NULL, *config, 0};
    HASH_FIND_KEY(catalog->kernels, &kernel_key, configuration_key.kernel);
    *has_room = has_room_for(catalog, configuration_key.kernel);
    return configuration_key.kernel ? find_configuration(catalog, &configuration_key) : NULL;
}

const char *kernel_name(const struct kernel *kernel)
{
    struct string *symbol = kernel->key.symbol;
    if (strncmp(symbol->bytes, "_Z", 2) == 0 && !symbol->readable) {
        char buffer[LONGEST_DEMANGLED];
        struct text name = TEXT_IN(buffer);
        name_demangle(&name, symbol->bytes);
        symbol->readable = strdup(buffer);
    }
    return symbol->readable ? symbol->readable : symbol->bytes;
}
