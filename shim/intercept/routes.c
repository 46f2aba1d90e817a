#include "shim/intercept/routes.h"

#include <stdlib.h>

#include "shim/intercept/lookup.h"
#include "shim/os/objects.h"

static bool is_among(const void *address, void *const *list, size_t count)
{
    while (count && list[count - 1] != address)
        count--;
    return count;
}

/* Several definitions mean another tool, or wheels that each bundle a runtime. */
static void *find_target(const struct routed_symbol *symbol, const void *caller)
{
    void *found[16];
    size_t count = definitions_after_shim(symbol->name, symbol->version, found, COUNT_OF(found));
    if (count <= 1)
        return count ? found[0] : NULL;
    void *target = lookup_past_shim(symbol->name, NULL, caller);
    if (!is_among(target, found, count))
        target = lookup_past_shim(symbol->name, symbol->version, caller);
    return target ? target : found[0];
}

static void remember(struct routed_symbol *symbol, const struct object *caller, void *target,
                     unsigned epoch)
{
    struct route *route = symbol->routes;
    while (route &&
           (route->start != caller->start || route->end != caller->end || route->target != target))
        route = route->next;
    if (route) {
        route->epoch = epoch;
    } else if ((route = malloc(sizeof(*route)))) {
        *route = (struct route){symbol->routes, caller->start, caller->end, target, epoch};
        while (!atomic_compare_exchange_weak(&symbol->routes, &route->next, route))
            continue;
    }
}

RARE void *add_route(struct routed_symbol *symbol, const void *caller, unsigned epoch)
{
    KEEP_ERRNO;
    /* Generated code lies in no object. */
    struct object object = {.start = (uintptr_t)caller, .end = (uintptr_t)caller + 1};
    object_at(caller, &object);
    void *target = symbol->is_beside ? object_symbol(&object, symbol->name, NULL)
                                     : find_target(symbol, caller);
    if (target)
        remember(symbol, &object, target, epoch);
    return target;
}
