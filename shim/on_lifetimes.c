#include <pthread.h>
#include <time.h>

#include "shim/contexts.h"
#include "shim/observers.h"
#include "shim/probes.h"
#include "shim/session.h"

enum {
    PRIMARY_PATIENCE_SECONDS = 2
};

/* Numbered after the attributes, to share their table of recent settings. */
enum {
    CACHE_CONFIG = 0xffff
};

void on_init(const struct call *call)
{
    if (call->status == CUDA_SUCCESS)
        session_start();
}

/* The driver frees a context's modules and graphs without any call that names them. */
static void end_context(CUcontext context)
{
    if (context) {
        graphs_end_context(context);
        images_end_context(context);
    }
    contexts_end(context);
}

void on_driver_unload(void)
{
    graphs_end_context(NULL);
    images_end_context(NULL);
    contexts_end_all();
}

void on_context_made(const struct call *call, const void *made)
{
    if (call->status != CUDA_SUCCESS || !made)
        return;
    const void *handle;
    memcpy(&handle, made, sizeof(handle));
    contexts_expect(handle);
}

void before_context_end(CUcontext context)
{
    probes_pause();
    end_context(context);
}

void before_green_context_end(CUgreenCtx green)
{
    CUcontext context;
    before_context_end(green && ASK(cuCtxFromGreenCtx, &context, green) ? context : NULL);
}

void on_context_end(void)
{
    forget_shapes();
    probes_resume();
}

/*
 * A retain revives a primary context under its old handle. If one came between the last release and
 * our notice of it, we would go on using events that had ended. So a device's retains and releases
 * take turns, as they do in the driver. The wait is bounded, since this lock spans a driver call.
 */
static pthread_mutex_t primary_locks[MAX_GPUS];

void hold_primary(struct call *call, CUdevice device)
{
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += PRIMARY_PATIENCE_SECONDS;
    call->holds_lock =
        pthread_mutex_timedlock(&primary_locks[(unsigned)device % MAX_GPUS], &limit) == 0;
}

void free_primary(const struct call *call, CUdevice device)
{
    if (call->holds_lock)
        pthread_mutex_unlock(&primary_locks[(unsigned)device % MAX_GPUS]);
}

/* In glibc, all zero is a free mutex. */
void primaries_after_fork(void)
{
    memset(primary_locks, 0, sizeof(primary_locks));
}

static bool primary_is_active(CUdevice device)
{
    unsigned flags;
    int active;
    return ASK(cuDevicePrimaryCtxGetState, device, &flags, &active) && active;
}

/* Retaining is the only way to learn the handle, and is harmless while the context is active. */
void before_primary_change(struct call *call, CUdevice device)
{
    CUcontext primary;
    hold_primary(call, device);
    probes_pause();
    if (session_started() && driver.cuDevicePrimaryCtxRelease_v2 && primary_is_active(device) &&
        ASK(cuDevicePrimaryCtxRetain, &primary, device)) {
        call->kept = primary;
        (void)DRIVER(cuDevicePrimaryCtxRelease_v2, device);
    }
}

void on_primary_release(const struct call *call, CUdevice device)
{
    if (call->kept && !primary_is_active(device))
        end_context(call->kept);
    probes_resume();
    free_primary(call, device);
}

void on_primary_reset(const struct call *call, CUdevice device)
{
    if (call->status == CUDA_SUCCESS)
        end_context(call->kept);
    probes_resume();
    free_primary(call, device);
}

static void note_setting(const struct call *call, const void *handle, CUdevice device,
                         unsigned setting, int value)
{
    if (call->status == CUDA_SUCCESS)
        shapes_note_setting(handle, (uint64_t)device << 32 | setting, value);
}

/* The limit on dynamic shared memory decides whether a launch is accepted, not how it fits. */
void on_attribute(const struct call *call, const void *handle, CUdevice device,
                  CUfunction_attribute attribute, int value)
{
    if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
        note_setting(call, handle, device, attribute, value);
}

void on_cache_config(const struct call *call, const void *handle, CUdevice device,
                     CUfunc_cache config)
{
    note_setting(call, handle, device, CACHE_CONFIG, (int)config);
}

void on_function(const struct call *call, const CUfunction *function, const void *parent)
{
    on_handles(call, function, 1, parent);
    if (call->status == CUDA_SUCCESS && function)
        describe_expect_function(*function);
}
