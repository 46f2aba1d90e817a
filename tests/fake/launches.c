/* The fake driver's launches, refused for the same reasons and with the same codes as real ones. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/fake/fake.h"

enum form {
    PLAIN,
    COOPERATIVE,
    EXTENDED
};

static bool sizes_are_legal(const CUlaunchConfig *c)
{
    uint64_t threads = (uint64_t)c->blockDimX * c->blockDimY * c->blockDimZ;
    return c->gridDimX && c->gridDimY && c->gridDimZ && c->gridDimX <= INT32_MAX &&
           c->gridDimY <= 65535 && c->gridDimZ <= 65535 && threads && threads <= 1024 &&
           c->blockDimZ <= 64;
}

static enum limit_mode mode_of(const CUlaunchConfig *c, CUlaunchAttributeID id)
{
    for (unsigned i = 0; i < c->numAttrs; i++)
        if (c->attrs[i].id == id)
            return (enum limit_mode)c->attrs[i].value.cooperative;
    return MODE_OF_THE_FUNCTION;
}

static unsigned most_shared(CUfunction function, const CUlaunchConfig *c)
{
    static const unsigned by_mode[] = {0, 49152, 232448, 300000, 300000};
    enum limit_mode mode = mode_of(c, LAUNCH_ATTRIBUTE_SHARED_MODE);
    return mode ? by_mode[mode]
                : (unsigned)function->attributes[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES];
}

static CUresult check(CUfunction function, const CUlaunchConfig *c, enum form form)
{
    const int *attributes = function->attributes;
    unsigned threads = c->blockDimX * c->blockDimY * c->blockDimZ;
    if (!sizes_are_legal(c) || c->sharedMemBytes > most_shared(function, c))
        return CUDA_ERROR_INVALID_VALUE;
    if (threads > (unsigned)attributes[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK])
        return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
    unsigned largest = mode_of(c, LAUNCH_ATTRIBUTE_CLUSTER_MODE) == MODE_NON_PORTABLE ? 16 : 8;
    for (unsigned i = 0; i < c->numAttrs; i++) {
        unsigned size = c->attrs[i].value.clusterDim.x;
        if (c->attrs[i].id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION &&
            (size > largest || c->gridDimX % size))
            return CUDA_ERROR_INVALID_CLUSTER_SIZE;
    }
    if (form == COOPERATIVE &&
        (int)c->gridDimX > FAKE_SMS * fake_blocks_per_sm(function, threads, c->sharedMemBytes))
        return CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
    return CUDA_SUCCESS;
}

static void add_to_digest(const CUlaunchConfig *c, unsigned form, void **parameters, void **extra)
{
    const uint64_t words[] = {
        form,         c->gridDimX,      c->gridDimY,           c->gridDimZ,
        c->blockDimX, c->blockDimY,     c->blockDimZ,          c->sharedMemBytes,
        c->numAttrs,  (uintptr_t)extra, (uintptr_t)parameters,
    };
    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        hash = hash * 1000003 + words[i];
    fake_tally.digest += hash;
}

/* The 100th launch takes 3 s. It sleeps, as in a process that a checkpoint has locked; or it spins,
 * as at a full queue. */
static void hold_up(void)
{
    static _Atomic int launches;
    const char *how = ++launches == 100 ? getenv("FAKE_HOLD") : NULL;
    for (uint64_t end = how ? fake_now() + 3000000000 : 0; how && fake_now() < end;)
        if (strcmp(how, "sleep") == 0)
            usleep(3000000);
}

static CUresult launch(const CUlaunchConfig *c, CUfunction handle, enum form form, bool per_thread,
                       void **parameters, void **extra)
{
    hold_up();
    ENTER();
    if (!c)
        return CUDA_ERROR_INVALID_VALUE;
    CUstream stream = fake_stream(c->hStream, per_thread);
    if (!handle || !handle->live || !stream->live)
        return CUDA_ERROR_INVALID_HANDLE;
    CUfunction function = handle->behind ? handle->behind : handle;
    CUresult status = check(function, c, form);
    add_to_digest(c, form * 2 + per_thread, parameters, extra);
    if (status != CUDA_SUCCESS)
        return status;
    if (stream->capture && stream->capture_lost)
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    if (fake_spoils_capture(stream))
        return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    if (stream->capture) {
        fake_require(stream->capture->count < COUNT_OF(stream->capture->nodes), "a graph is full");
        stream->capture->nodes[stream->capture->count++].kernel =
            (CUDA_KERNEL_NODE_PARAMS_v2){function,
                                         c->gridDimX,
                                         c->gridDimY,
                                         c->gridDimZ,
                                         c->blockDimX,
                                         c->blockDimY,
                                         c->blockDimZ,
                                         .sharedMemBytes = c->sharedMemBytes,
                                         .ctx = stream->context};
    } else {
        fake_enqueue(stream, OP_KERNEL, function->duration);
        fake_tally.launches++;
        if (function->fault && !stream->context->fault) {
            stream->context->fault = (CUresult)function->fault;
            stream->context->fault_at = stream->done_at;
        }
    }
    return CUDA_SUCCESS;
}

#define SHAPE                                                                                   \
    CUfunction f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, \
        unsigned shared, CUstream stream
#define CONFIG (&(CUlaunchConfig){gx, gy, gz, bx, by, bz, shared, stream, NULL, 0})

BOTH_FORMS(cuLaunchKernel, _ptsz, (SHAPE, void **parameters, void **extra),
           launch(CONFIG, f, PLAIN, per_thread, parameters, extra))
BOTH_FORMS(cuLaunchCooperativeKernel, _ptsz, (SHAPE, void **parameters),
           launch(CONFIG, f, COOPERATIVE, per_thread, parameters, NULL))
BOTH_FORMS(cuLaunchKernelEx, _ptsz,
           (const CUlaunchConfig *config, CUfunction f, void **parameters, void **extra),
           launch(config, f, EXTENDED, per_thread, parameters, extra))

CUresult cuLaunchGrid(CUfunction f, int width, int height)
{
    CUlaunchConfig config = {(unsigned)width, (unsigned)height, 1, 32, 1, 1, 0, NULL, NULL, 0};
    return launch(&config, f, PLAIN, false, NULL, NULL);
}
