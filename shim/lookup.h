/* The ways in which a host finds a driver function: linking, dlsym and cuGetProcAddress. */
#pragma once

#include "shim/hooks.h"

typedef void *(*dlsym_function)(void *handle, const char *name);

/* Called by dlsym_entry.S, which then jumps to the result. */
dlsym_function dlsym_route(void *handle, const char *name);
void on_proc_address(const struct call *call, const char *name, void **found);

/* What a symbol that the shim exports would mean to `caller` without the shim. Uses the loader. */
void *lookup_past_shim(const char *name, const char *version, const void *caller);
void *find_next_definition(enum hook hook);

static inline void *next_definition(enum hook hook)
{
    void *next = atomic_load_explicit(&next_definitions[hook], memory_order_acquire);
    return next ? next : find_next_definition(hook);
}
