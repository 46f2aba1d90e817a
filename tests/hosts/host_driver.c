/* The ways in which the scripted host finds the driver. With LINKED it is built against it. */
#include <dlfcn.h>
#include <string.h>

#include "tests/hosts/host.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

struct api api;
static void *library;

static void *find(const char *via, const char *name, const char *symbol)
{
    if (strcmp(via, "dlsym") == 0)
        return dlsym(library, symbol);
    if (strcmp(via, "default") == 0)
        return dlsym(RTLD_DEFAULT, symbol);
    /* As the runtime does: it asks the driver for the look-up function itself, and uses that. */
    __typeof__(&cuGetProcAddress_v2) look_up = dlsym(library, "cuGetProcAddress_v2");
    void *found = NULL;
    look_up("cuGetProcAddress", (void **)&look_up, 12000, 0, NULL);
    look_up(name, &found, 13000,
            strcmp(via, "ptsz") == 0 ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : 0, NULL);
    return found;
}

void open_driver(const char *via)
{
    library = dlopen("libcuda.so.1", RTLD_NOW | (strcmp(via, "default") == 0 ? RTLD_GLOBAL : 0));
    api.counts = dlsym(library, "fake_counts");
    api.describe = dlsym(library, "fake_describe");
#ifdef LINKED
#define LINK(name, form) api.name = name##form;
    if (strcmp(via, "link") == 0) {
        HOST_CALLS(LINK)
        return;
    }
#endif
#define FIND(name, form) api.name = find(via, #name, #name #form);
    HOST_CALLS(FIND)
}

void close_driver(void)
{
    dlclose(library);
    api = (struct api){0};
}
