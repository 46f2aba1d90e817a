#include "shim/intercept/forwarding.h"

#include <string.h>

#include "analysis/base/version.h"
#include "shim/os/locks.h"
#include "shim/process/settings.h"

EXPORTED const char warplint_version[] = WARPLINT_VERSION;

const char *const hook_names[HOOK_COUNT] = {
#define HOOK_FORM(symbol, ...) #symbol,
#include "shim/hooks/hooks.def"
};
void *_Atomic next_definitions[HOOK_COUNT];
void *_Atomic stood_in_for[HOOK_COUNT][STAND_INS];
static void *driver_exports[HOOK_COUNT];

struct found_driver {
    struct driver driver;
    void *exports[HOOK_COUNT];
};

static bool read_if_driver(const struct object *object, void *data)
{
    if (!starts_with(base_name(object->path), "libcuda.so"))
        return false;
    struct found_driver *found = data;
    driver_read(object, &found->driver);
    for (enum hook hook = 0; hook < HOOK_COUNT; hook++)
        found->exports[hook] = object_symbol(object, hook_names[hook], NULL);
    return true;
}

static bool note_first_copy(const struct object *object, void *is_us)
{
    *(bool *)is_us = object_is_shim(object);
    return object_symbol(object, "warplint_version", NULL);
}

bool driver_is_ours_to_watch(void)
{
    bool is_us = false;
    objects_search(note_first_copy, &is_us);
    return is_us;
}

bool driver_attach(void)
{
    struct found_driver found;
    if (driver_watched() || !settings_switched_on() || !objects_search(read_if_driver, &found) ||
        !driver_is_ours_to_watch())
        return driver_watched();
    lock_take(LOCK_DRIVER);
    if (!driver_watched()) {
        memcpy(driver_exports, found.exports, sizeof(driver_exports));
        driver_watch(&found.driver);
    }
    lock_release(LOCK_DRIVER);
    return true;
}

/* Nsight Compute hands the program a library of its own, with all of the driver's exports. */
bool is_export_of_a_driver(enum hook hook, const void *address)
{
    struct object object;
    return address == driver_exports[hook] ||
           (object_at(address, &object) && !object_symbol(&object, "warplint_version", NULL) &&
            object_symbol(&object, hook_names[hook], NULL) == address &&
            object_symbol(&object, "cuGetExportTable", NULL));
}

void *find_next_definition(enum hook hook)
{
    KEEP_ERRNO;
    void *next = NULL;
    definitions_after_shim(hook_names[hook], NULL, &next, 1);
    driver_attach();
    next_definitions[hook] = next;
    return next;
}

bool forget_unloaded(void)
{
    hot.unload_epoch++;
    for (enum hook hook = 0; hook < HOOK_COUNT; hook++)
        next_definitions[hook] = NULL;
    if (!driver_detach_if_gone())
        return false;
    for (enum hook hook = 0; hook < HOOK_COUNT; hook++)
        for (int i = 0; i < STAND_INS; i++)
            stood_in_for[hook][i] = NULL;
    return true;
}
