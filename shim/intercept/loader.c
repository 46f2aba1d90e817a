/* The hooks in the loader: dlsym, which hands out stand-ins, and dlclose. */
#include <dlfcn.h>
#include <string.h>

#include "shim/driver/pause.h"
#include "shim/intercept/cublas.h"
#include "shim/intercept/entry_points.h"
#include "shim/intercept/lookup.h"
#include "shim/process/lifecycle.h"

static enum hook hook_named(const char *name)
{
    enum hook hook = 0;
    while (hook < HOOK_COUNT && strcmp(hook_names[hook], name) != 0)
        hook++;
    return hook;
}

static void *dlsym_of_hook(void *handle, const char *name)
{
    void *found = find_dlsym()(handle, name);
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

/* Its products are convolutions to the user, who cannot change their sizes. */
static bool is_cudnn(const void *caller)
{
    struct object object;
    return object_at(caller, &object) && starts_with(base_name(object.path), "libcudnn");
}

static void *dlsym_of_product(void *handle, const char *name)
{
    void *found = find_dlsym()(handle, name);
    KEEP_ERRNO;
    return found && !is_cudnn(__builtin_return_address(0)) ? cublas_stand_in_for(name, found)
                                                           : found;
}

/* With a real handle, the answer does not depend on who asks. */
BEFORE_LIBC static bool is_for_product(const void *handle, const char *name)
{
    return handle != RTLD_DEFAULT && handle != RTLD_NEXT && name && name[0] == 'c' &&
           name[1] == 'u' && name[2] == 'b' && is_cublas_product(name);
}

/* Called by dlsym_entry.S, which then jumps to the result. */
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
