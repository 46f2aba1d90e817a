/*
 * Where a wrapper of a library's function passes its calls on to. A process may have several copies
 * of the library, so that depends on the caller.
 */
#pragma once

#include "shim/driver/call.h"

/* Where one library's calls of one symbol go. Never freed, since other threads may be reading. */
struct route {
    struct route *next;
    uintptr_t start, end;
    void *target;
    atomic_uint epoch;
};

struct routed_symbol {
    const char *name, *version;
    struct route *_Atomic routes;
    bool is_beside; /* it is wanted from the very library that holds the "caller" */
};

void *add_route(struct routed_symbol *symbol, const void *caller, unsigned epoch);

/* NULL if there is none. */
static inline void *target_for(struct routed_symbol *symbol, const void *caller)
{
    unsigned epoch = hot.unload_epoch;
    for (const struct route *route = symbol->routes; route; route = route->next)
        if ((uintptr_t)caller - route->start < route->end - route->start && route->epoch == epoch)
            return route->target;
    return add_route(symbol, caller, epoch);
}
