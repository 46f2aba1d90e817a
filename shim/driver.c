#include "shim/driver.h"

#include <pthread.h>
#include <string.h>

#include "analysis/core/owners.h"
#include "analysis/report/report.h"
#include "shim/settings.h"

EXPORTED const char warplint_version[] = WARPLINT_VERSION;

struct driver driver;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool read_if_driver(const struct object *object, void *data)
{
    if (strncmp(base_name(object->path), "libcuda.so", strlen("libcuda.so")) != 0)
        return false;
    struct driver *found = data;
    found->object = *object;
    for (enum hook hook = 0; hook < HOOK_COUNT; hook++)
        found->exports[hook] = object_symbol(object, hooks[hook].name, NULL);
#define RESOLVE(name) found->name = object_symbol(object, #name, NULL);
    DRIVER_QUERIES(RESOLVE)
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

static CUresult has_no_context(CUcontext *context)
{
    *context = NULL;
    return CUDA_SUCCESS;
}

bool driver_attach(void)
{
    struct driver found;
    if (driver_watched() || !settings_switched_on() || !objects_search(read_if_driver, &found) ||
        !driver_is_ours_to_watch())
        return driver_watched();
    pthread_mutex_lock(&lock);
    if (!driver_watched()) {
        driver = found;
        hot.get_context = found.cuCtxGetCurrent ? found.cuCtxGetCurrent : has_no_context;
        hot.watching = true;
    }
    pthread_mutex_unlock(&lock);
    return true;
}

bool driver_detach_if_gone(void)
{
    struct object object;
    if (!driver_watched() ||
        (object_at(driver.object.dynamic, &object) && object.dynamic == driver.object.dynamic))
        return false;
    hot.watching = false;
    hot.get_context = has_no_context;
    for (enum hook hook = 0; hook < HOOK_COUNT; hook++)
        for (int i = 0; i < STAND_INS; i++)
            stood_in_for[hook][i] = NULL;
    return true;
}

void driver_after_fork(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

CUresult driver_query_event(CUevent event)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    if (!ASK(cuThreadExchangeStreamCaptureMode, &mode))
        return CUDA_ERROR_NOT_SUPPORTED;
    CUresult status = DRIVER(cuEventQuery, event);
    (void)DRIVER(cuThreadExchangeStreamCaptureMode, &mode);
    return status;
}

/* The legacy stream cannot capture, and asking it during another's capture is an error. */
bool stream_is_capturing(CUstream stream)
{
    CUstreamCaptureStatus status;
    return stream != CU_STREAM_LEGACY && ASK(cuStreamIsCapturing, stream, &status) &&
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}
