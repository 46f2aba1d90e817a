#include "shim/registry.h"

#include <pthread.h>

#include "shim/identity.h"
#include "shim/objects.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct catalog catalog;

const struct site *registry_site(const struct call *call)
{
    const void *caller = local.label ? local.label_caller : call->caller;
    struct object object;
    if (!object_at(caller, &object))
        return NULL;
    pthread_mutex_lock(&lock);
    struct place place = {
        .call = local.label ? local.label : call->name,
        .library = catalog_string(&catalog, object.path[0] ? object.path : identity_program()),
        .offset = (uintptr_t)caller - object.base,
    };
    const struct site *site = place.library ? catalog_site(&catalog, &place) : NULL;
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
    const struct site *site = registry_site(call);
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
