#include "shim/intercept/unseen.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "shim/intercept/forwarding.h"
#include "shim/os/files.h"
#include "shim/os/forks.h"
#include "shim/process/lifecycle.h"
#include "shim/process/settings.h"

enum {
    MOST_MAPS_BYTES = 64 << 20
};

static bool has_started(CUresult (*get_context)(CUcontext *))
{
    CUcontext context;
    CUresult status = get_context ? get_context(&context) : CUDA_ERROR_NOT_INITIALIZED;
    return status == CUDA_SUCCESS || status == CUDA_ERROR_DEINITIALIZED;
}

struct census {
    unsigned long long visited, loaded;
};

static int count_object(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct census *census = data;
    *census = (struct census){census->visited + 1, info->dlpi_adds - info->dlpi_subs};
    return 0;
}

/* A walk visits the caller's namespace alone, but its counts are of them all. */
static bool has_other_namespaces(void)
{
    struct census census = {0};
    forks_hold_off();
    dl_iterate_phdr(count_object, &census);
    forks_allow();
    return census.loaded != census.visited;
}

/* Not through dlmopen and dlsym, which at exit would run the library's constructors again. */
static bool driver_at_has_started(const void *address)
{
    Dl_info info;
    struct link_map *map;
    if (!dladdr1(address, &info, (void **)&map, RTLD_DL_LINKMAP) || info.dli_fbase != address)
        return false;
    const ElfW(Ehdr) *header = address;
    struct object object = {.base = map->l_addr,
                            .dynamic = map->l_ld,
                            .segments = (const void *)((const char *)address + header->e_phoff),
                            .segment_count = header->e_phnum};
    return has_started(object_symbol(&object, "cuCtxGetCurrent", NULL));
}

static bool mapped_driver_has_started(bool elsewhere_only)
{
    struct text maps = {0};
    bool started = false;
    char *rest = NULL;
    (void)file_read("/proc/self/maps", MOST_MAPS_BYTES, &maps);
    for (char *line = maps.data; !started && line && (line = strtok_r(line, "\n", &rest));
         line = rest) {
        const void *address = (const void *)strtoul(line, NULL, 16);
        started = strstr(line, "/libcuda.so") &&
                  !(elsewhere_only && object_at(address, &(struct object){0})) &&
                  driver_at_has_started(address);
    }
    text_free(&maps);
    return started && driver_is_ours_to_watch();
}

static bool cuda_ran_unseen(bool some_seen, bool forked)
{
    if (!settings_switched_on())
        return false;
    /* If a thread of the parent was walking the loaded objects, a walk here would never end. */
    if (forked && !some_seen)
        return mapped_driver_has_started(false);
    if (!some_seen && driver_attach() && has_started(driver.cuCtxGetCurrent))
        return true;
    return has_other_namespaces() && mapped_driver_has_started(true);
}

void look_for_unseen(bool forked, bool *found)
{
    *found = cuda_ran_unseen(session_started(), forked);
}
