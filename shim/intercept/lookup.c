#include "shim/intercept/lookup.h"

#include <dlfcn.h>
#include <string.h>

#include "shim/driver/pause.h"
#include "shim/intercept/cublas.h"
#include "shim/intercept/entry_points.h"
#include "shim/process/lifecycle.h"

/* The version that dlsym has had since the port began. A failed guess would set dlerror. */
#ifdef __aarch64__
#define FIRST_GLIBC "GLIBC_2.17"
#else
#define FIRST_GLIBC "GLIBC_2.2.5"
#endif

/* Sanitizers and allocators call dlsym while they start, when next to nothing else works. */
#define BEFORE_LIBC __attribute__((no_sanitize("address", "thread", "undefined")))

static _Atomic(dlsym_function) libc_dlsym;
static _Atomic(dlsym_function) next_dlsym; /* libc's, or that of another preloaded tool */

BEFORE_LIBC static dlsym_function find_dlsym(void)
{
    if (!next_dlsym) {
        libc_dlsym = dlvsym(RTLD_NEXT, "dlsym", FIRST_GLIBC);
        next_dlsym = libc_dlsym(RTLD_NEXT, "dlsym");
    }
    return next_dlsym;
}

static int next_dlclose(void *handle)
{
    find_dlsym();
    int (*real)(void *) = libc_dlsym(RTLD_NEXT, "dlclose");
    return real(handle);
}

static enum hook hook_named(const char *name)
{
    enum hook hook = 0;
    while (hook < HOOK_COUNT && strcmp(hook_names[hook], name) != 0)
        hook++;
    return hook;
}

static void *lookup_in(void *handle, const char *name, const char *version)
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

static void *dlsym_of_hook(void *handle, const char *name)
{
    void *found = next_dlsym(handle, name);
    if (!found)
        return NULL;
    KEEP_ERRNO;
    /* Another tool may have answered with a wrapper of its own, so ask libc whose name this is. */
    void *plain = lookup_in(handle, name, NULL);
    if (is_in_shim(plain)) {
        bool answered_by_us = found == plain;
        plain = lookup_past_shim(name, NULL, handle ? NULL : __builtin_return_address(0));
        found = answered_by_us ? plain : found;
    }
    enum hook hook = hook_named(name);
    /* UCX patches the memory functions that it finds this way, and must patch the real ones. */
    bool for_patching = handle == RTLD_DEFAULT && strncmp(name, "cuMem", strlen("cuMem")) == 0;
    if (found && !local.inside && !for_patching && driver_attach() &&
        (is_export_of_a_driver(hook, plain) || plain == next_definition(hook)))
        found = stand_in_for(hook, found);
    return found;
}

static void *dlsym_of_product(void *handle, const char *name)
{
    void *found = next_dlsym(handle, name);
    KEEP_ERRNO;
    return found ? cublas_stand_in_for(name, found) : NULL;
}

/* With a real handle, the answer does not depend on who asks. */
BEFORE_LIBC static bool is_for_product(const void *handle, const char *name)
{
    return handle != RTLD_DEFAULT && handle != RTLD_NEXT && name && name[0] == 'c' &&
           name[1] == 'u' && name[2] == 'b' && is_cublas_product(name);
}

BEFORE_LIBC dlsym_function dlsym_route(void *handle, const char *name)
{
    dlsym_function real = find_dlsym();
    if (is_for_product(handle, name))
        return dlsym_of_product;
    bool like_driver = name && name[0] == 'c' && name[1] == 'u' && name[2] >= 'A' && name[2] <= 'Z';
    return like_driver && handle != RTLD_NEXT && hook_named(name) < HOOK_COUNT ? dlsym_of_hook
                                                                               : real;
}

EXPORTED int dlclose(void *handle)
{
    pause_helper();
    int status = next_dlclose(handle);
    KEEP_ERRNO;
    if (forget_unloaded())
        TELL_PARTS(unload, );
    resume_helper();
    return status;
}
