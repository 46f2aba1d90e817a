/*
 * The scripted host's CUDA commands. `k`, `s` and `c` number its kernels, streams and contexts.
 * Within "each-gpu", every GPU has streams of its own under the same numbers.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/hosts/host.h"

enum {
    GPUS = 8
};

CUcontext host_context;
static CUcontext contexts[16];
static _Thread_local int gpu;
static CUfunction kernels[20001];
static bool in_library[20001];
static CUstream streams[GPUS][8192];

/* 0 is the default stream, -1 names the per-thread one and -2 the legacy one. */
CUstream stream_of(const struct step *step)
{
    int number = field(step, "s", 0);
    return number == -1   ? CU_STREAM_PER_THREAD
           : number == -2 ? CU_STREAM_LEGACY
                          : streams[gpu][number];
}

CUfunction kernel_of(const struct step *step)
{
    return kernels[field(step, "k", 0)];
}

static void read_dim(const struct step *step, const char *name, const char *otherwise,
                     unsigned dim[3])
{
    const char *at = text_field(step, name, otherwise);
    for (int axis = 0; axis < 3; axis++) {
        char *end = NULL;
        dim[axis] = *at ? (unsigned)strtoul(at, &end, 10) : 1;
        at = end ? end + (*end == ',') : at;
    }
}

static CUresult use_context(const struct step *step)
{
    host_context = contexts[field(step, "c", 0)];
    return api.cuCtxSetCurrent(host_context);
}

static CUresult retain(const struct step *step)
{
    api.cuDevicePrimaryCtxRetain(&contexts[field(step, "c", 0)], field(step, "device", 0));
    return use_context(step);
}

static CUresult init(const struct step *step)
{
    open_driver(text_field(step, "via", "proc"));
    CUresult status = api.cuInit((unsigned)field(step, "flags", 0));
    return status == CUDA_SUCCESS ? retain(step) : status;
}

static CUresult release(const struct step *step)
{
    return api.cuDevicePrimaryCtxRelease(field(step, "device", 0));
}

static CUresult reset(const struct step *step)
{
    return api.cuDevicePrimaryCtxReset(field(step, "device", 0));
}

static CUresult create_context(const struct step *step)
{
    api.cuCtxCreate(&contexts[field(step, "c", 0)], 0, field(step, "device", 0));
    return use_context(step);
}

/* It does not become the current context. */
static CUresult create_green_context(const struct step *step)
{
    CUgreenCtx green;
    unsigned sms = (unsigned)field(step, "sms", 16);
    api.cuGreenCtxCreate(&green, (CUdevResourceDesc)&sms, field(step, "device", 0),
                         CU_GREEN_CTX_DEFAULT_STREAM);
    return api.cuCtxFromGreenCtx(&contexts[field(step, "c", 0)], green);
}

/* As cudaSetDevice does. */
static void set_gpu(int device)
{
    static _Thread_local CUcontext primaries[GPUS];
    if (!primaries[device])
        api.cuDevicePrimaryCtxRetain(&primaries[device], device);
    api.cuCtxSetCurrent(primaries[device]);
    gpu = device;
}

/* Runs what follows " do " on the GPUs `from` to `to`. " then " starts another pass over them. */
static CUresult on_each_gpu(const struct step *step)
{
    for (const char *pass = nested_command(step); pass;) {
        const char *end = strstr(pass, " then ");
        char *commands = strndup(pass, end ? (size_t)(end - pass) : strlen(pass));
        for (int device = field(step, "from", 0); device <= field(step, "to", GPUS - 1); device++) {
            set_gpu(device);
            run_command(commands);
        }
        free(commands);
        pass = end ? end + strlen(" then ") : NULL;
    }
    gpu = 0;
    return api.cuCtxSetCurrent(host_context);
}

/* With threads=8, gives each thread a GPU of its own. */
static CUresult on_next_gpu(const struct step *step)
{
    static _Atomic int taken;
    set_gpu(taken++ % GPUS);
    run_command(nested_command(step));
    return CUDA_SUCCESS;
}

/* As a library does that has CUDA only while it is called. */
static CUresult borrow_primary(const struct step *step)
{
    CUcontext context;
    CUdevice device = field(step, "device", 0);
    usleep((unsigned)field(step, "pause", 0));
    api.cuDevicePrimaryCtxRetain(&context, device);
    api.cuCtxSetCurrent(context);
    run_command(nested_command(step));
    return api.cuDevicePrimaryCtxRelease(device);
}

static CUresult destroy_context(const struct step *step)
{
    CUcontext context = contexts[field(step, "c", 0)];
    return has_field(step, "green") ? api.cuGreenCtxDestroy((CUgreenCtx)context)
                                    : api.cuCtxDestroy(context);
}

static CUresult load_file(const struct step *step, CUfunction *function)
{
    CUmodule module;
    api.cuModuleLoad(&module, text_field(step, "file", ""));
    return api.cuModuleGetFunction(function, module, text_field(step, "name", "work"));
}

/* `code` is a file to read into memory, and `carrier` a library with a wrapped fatbin. */
static CUresult load_real_code(const struct step *step, CUfunction *function)
{
    enum {
        MOST_BYTES = 1 << 20
    };
    CUmodule module;
    char *bytes = calloc(MOST_BYTES + 1, 1);
    const void *code = bytes;
    FILE *file = fopen(text_field(step, "code", ""), "r");
    if (!file)
        code = dlsym(dlopen(text_field(step, "carrier", ""), RTLD_NOW), "wrapper");
    else if (!fread(bytes, 1, MOST_BYTES, file) || fclose(file) != 0)
        abort();
    api.cuModuleLoadFatBinary(&module, code);
    free(bytes);
    CUresult status = api.cuModuleGetFunction(function, module, text_field(step, "name", "work"));
    if (status == CUDA_SUCCESS && has_field(step, "arguments"))
        api.describe(*function, field(step, "us", 0), field(step, "arguments", 0));
    return status;
}

static CUresult load_kernel(const struct step *step)
{
    int k = field(step, "k", 0);
    in_library[k] = field(step, "library", 0);
    if (has_field(step, "file"))
        return load_file(step, &kernels[k]);
    if (has_field(step, "code") || has_field(step, "carrier"))
        return load_real_code(step, &kernels[k]);
    struct fake_image image = {
        .registers = field(step, "regs", 32),
        .static_shared = field(step, "static", 0),
        .local_bytes = field(step, "local", 0),
        .max_threads = field(step, "bound", 1024),
        .micros = field(step, "us", 0),
        .fault = field(step, "fault", 0),
        .arguments = field(step, "arguments", 0),
    };
    image.name = text_field(step, "name", "work");
    CUmodule module;
    CUlibrary library;
    if (in_library[k]) {
        api.cuLibraryLoadData(&library, &image, NULL, NULL, 0, NULL, NULL, 0);
        return api.cuLibraryGetKernel((CUkernel *)&kernels[k], library, image.name);
    }
    api.cuModuleLoadData(&module, &image);
    return api.cuModuleGetFunction(&kernels[k], module, image.name);
}

static CUresult change_duration(const struct step *step)
{
    api.describe(kernels[field(step, "k", 0)], field(step, "us", 0), 0);
    return CUDA_SUCCESS;
}

static CUresult unload_kernel(const struct step *step)
{
    int k = field(step, "k", 0);
    return in_library[k] ? api.cuLibraryUnload((CUlibrary)kernels[k])
                         : api.cuModuleUnload((CUmodule)kernels[k]);
}

static CUresult set_attribute(const struct step *step)
{
    bool carveout = has_field(step, "carveout");
    return api.cuFuncSetAttribute(kernel_of(step),
                                  carveout ? CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT
                                           : CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                  field(step, carveout ? "carveout" : "shared", 0));
}

static CUlaunchConfig config_of(const struct step *step)
{
    unsigned grid[3];
    unsigned block[3];
    read_dim(step, "grid", "8448", grid);
    read_dim(step, "block", "256", block);
    return (CUlaunchConfig){
        grid[0],
        grid[1],
        grid[2],
        block[0],
        block[1],
        block[2],
        (unsigned)field(step, "shared", 0),
        stream_of(step),
        NULL,
        0,
    };
}

/* Sentinels: the fake never follows them, and its digest shows if one is changed on the way. */
#define PARAMETERS ((void **)0x1111)
#define EXTRA ((void **)0x2222)
#define SHAPE(c)                                                                             \
    kernel_of(step), (c).gridDimX, (c).gridDimY, (c).gridDimZ, (c).blockDimX, (c).blockDimY, \
        (c).blockDimZ, (c).sharedMemBytes, (c).hStream

static CUresult launch(const struct step *step)
{
    CUlaunchConfig config = config_of(step);
    return api.cuLaunchKernel(SHAPE(config), PARAMETERS, EXTRA);
}

static CUresult launch_cooperative(const struct step *step)
{
    CUlaunchConfig config = config_of(step);
    return api.cuLaunchCooperativeKernel(SHAPE(config), PARAMETERS);
}

static CUresult launch_ex(const struct step *step)
{
    CUlaunchAttribute attributes[3] = {0};
    CUlaunchConfig config = config_of(step);
    config.attrs = attributes;
    if (has_field(step, "cluster"))
        attributes[config.numAttrs++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                .value.clusterDim = {(unsigned)field(step, "cluster", 0), 1, 1}};
    if (has_field(step, "carveout"))
        attributes[config.numAttrs++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                                .value.sharedMemCarveout = (unsigned)field(step, "carveout", 0)};
    if (has_field(step, "dependent"))
        attributes[config.numAttrs++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                .value.programmaticStreamSerializationAllowed = 1};
    return api.cuLaunchKernelEx ? api.cuLaunchKernelEx(&config, kernel_of(step), PARAMETERS, EXTRA)
                                : CUDA_ERROR_NOT_FOUND;
}

static CUresult launch_legacy(const struct step *step)
{
    return api.cuLaunchGrid(kernel_of(step), 4, 4);
}

static CUresult create_stream(const struct step *step)
{
    CUstream *stream = &streams[gpu][field(step, "s", 1)];
    unsigned flags = (unsigned)field(step, "flags", CU_STREAM_NON_BLOCKING);
    if (has_field(step, "green"))
        return api.cuGreenCtxStreamCreate(stream, (CUgreenCtx)contexts[field(step, "green", 0)],
                                          flags, 0);
    return has_field(step, "priority")
               ? api.cuStreamCreateWithPriority(stream, flags, field(step, "priority", 0))
               : api.cuStreamCreate(stream, flags);
}

static CUresult destroy_stream(const struct step *step)
{
    return api.cuStreamDestroy(stream_of(step));
}

static CUresult sync_stream(const struct step *step)
{
    return api.cuStreamSynchronize(stream_of(step));
}

static CUresult query_stream(const struct step *step)
{
    CUresult status = api.cuStreamQuery(stream_of(step));
    return status == CUDA_ERROR_NOT_READY ? CUDA_SUCCESS : status;
}

static CUresult sync_device(const struct step *step)
{
    return api.cuCtxSynchronize(has_field(step, "c") ? contexts[field(step, "c", 0)] : NULL);
}

static CUresult pass_nulls(const struct step *step)
{
    (void)step;
    return api.cuLaunchKernelEx(NULL, kernels[0], NULL, NULL) + api.cuStreamCreate(NULL, 0) +
           api.cuLaunchKernel(NULL, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL) +
           api.cuStreamDestroy(NULL) + api.cuEventSynchronize(NULL) + api.cuCtxDestroy(NULL) +
           api.cuModuleUnload(NULL) + api.cuGraphLaunch(NULL, NULL);
}

const struct command cuda_commands[] = {
    {"init", init},
    {"retain", retain},
    {"release", release},
    {"borrow", borrow_primary},
    {"reset", reset},
    {"context", create_context},
    {"green", create_green_context},
    {"each-gpu", on_each_gpu},
    {"next-gpu", on_next_gpu},
    {"use", use_context},
    {"end-context", destroy_context},
    {"kernel", load_kernel},
    {"retime", change_duration},
    {"unload", unload_kernel},
    {"set", set_attribute},
    {"launch", launch},
    {"cooperative", launch_cooperative},
    {"ex", launch_ex},
    {"legacy-launch", launch_legacy},
    {"stream", create_stream},
    {"destroy", destroy_stream},
    {"sync", sync_stream},
    {"query", query_stream},
    {"devsync", sync_device},
    {"nulls", pass_nulls},
    {NULL, NULL},
};
