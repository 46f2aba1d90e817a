#include "shim/registry.h"

#include <pthread.h>

#include "shim/sites.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct catalog catalog;

const char *registry_string(const char *bytes)
{
    pthread_mutex_lock(&lock);
    const struct string *string = catalog_string(&catalog, bytes);
    pthread_mutex_unlock(&lock);
    return string ? string->bytes : NULL;
}

struct site *registry_site(uint64_t key, const struct place *place)
{
    pthread_mutex_lock(&lock);
    struct site *site = catalog_site(&catalog, key, place);
    pthread_mutex_unlock(&lock);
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
}
