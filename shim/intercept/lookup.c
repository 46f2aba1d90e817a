#include "shim/intercept/lookup.h"

#include <dlfcn.h>
#include <stdatomic.h>

#include "shim/os/objects.h"

/* The version that dlsym has had since the port began. A failed guess would set dlerror. */
#ifdef __aarch64__
#define FIRST_GLIBC "GLIBC_2.17"
#else
#define FIRST_GLIBC "GLIBC_2.2.5"
#endif

static _Atomic(dlsym_function) libc_dlsym;
static _Atomic(dlsym_function) next_dlsym; /* libc's, or that of another preloaded tool */

BEFORE_LIBC dlsym_function find_dlsym(void)
{
    if (!next_dlsym) {
        libc_dlsym = dlvsym(RTLD_NEXT, "dlsym", FIRST_GLIBC);
        next_dlsym = libc_dlsym(RTLD_NEXT, "dlsym");
    }
    return next_dlsym;
}

int next_dlclose(void *handle)
{
    find_dlsym();
    int (*real)(void *) = libc_dlsym(RTLD_NEXT, "dlclose");
    return real(handle);
}

void *lookup_in(void *handle, const char *name, const char *version)
{
    find_dlsym();
    /* Volatile, so that this is no tail call: RTLD_NEXT must mean "after the shim". */
    void *volatile found = version ? dlvsym(handle, name, version) : libc_dlsym(handle, name);
    return found;
}

static void *lookup_among_dependencies(const char *name, const char *version, const void *caller)
{
    struct object object;
    if (!object_at(caller, &object) || !object.path[0])
        return NULL;
    void *handle = dlopen(object.path, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        return NULL;
    void *found = lookup_in(handle, name, version);
    next_dlclose(handle);
    return found;
}

void *lookup_past_shim(const char *name, const char *version, const void *caller)
{
    void *found = lookup_in(RTLD_NEXT, name, version);
    if (!found)
        found = lookup_among_dependencies(name, version, caller);
    /* Failing once more leaves dlerror with the right message. */
    return found ? found : lookup_in(RTLD_NEXT, name, version);
}
