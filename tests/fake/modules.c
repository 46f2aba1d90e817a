/* The fake driver's kernels. A module or library is the handle of its one kernel. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/fake/fake.h"

#define OF(function, name) (function)->attributes[CU_FUNC_ATTRIBUTE_##name]

static struct CUfunc_st functions[40000];

static int round_up(int value, int unit)
{
    return (value + unit - 1) / unit * unit;
}

static int least(int a, int b)
{
    return a < b ? a : b;
}

static int warps_by_registers(int registers)
{
    return 4 * (16384 / round_up(registers * 32, 256));
}

/* Written from the programming guide, so that it is a check on the shim's calculator. */
int fake_blocks_per_sm(CUfunction function, unsigned threads, size_t dynamic_shared)
{
    static const int carveouts_kib[] = {0, 8, 16, 32, 64, 100, 132, 164, 196, 228};
    int warps = round_up((int)threads, 32) / 32;
    int shared = round_up(OF(function, SHARED_SIZE_BYTES) + (int)dynamic_shared + 1024, 128);
    int preferred = OF(function, PREFERRED_SHARED_MEMORY_CARVEOUT);
    int wanted = preferred < 0 ? 233472 : 233472 * preferred / 100;
    size_t step = 0;
    while (step + 1 < COUNT_OF(carveouts_kib) &&
           (carveouts_kib[step] * 1024 < wanted || carveouts_kib[step] * 1024 < shared))
        step++;
    return least(least(32, least(64, warps_by_registers(OF(function, NUM_REGS))) / warps),
                 carveouts_kib[step] * 1024 / shared);
}

void fake_describe(void *function, int micros, int arguments)
{
    ((CUfunction)function)->duration = (uint64_t)micros * 1000;
    ((CUfunction)function)->arguments = arguments;
}

static CUfunction load(const struct fake_image *image)
{
    CUfunction function = TAKE(functions);
    size_t size = strlen(image->name) + 1;
    function->name = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(function->name, image->name, size);
    function->fault = image->fault;
    fake_describe(function, image->micros, image->arguments);
    OF(function, NUM_REGS) = image->registers;
    OF(function, SHARED_SIZE_BYTES) = image->static_shared;
    OF(function, LOCAL_SIZE_BYTES) = image->local_bytes;
    OF(function, MAX_THREADS_PER_BLOCK) =
        least(image->max_threads, warps_by_registers(image->registers) * 32);
    OF(function, MAX_DYNAMIC_SHARED_SIZE_BYTES) = 49152 - image->static_shared;
    OF(function, PREFERRED_SHARED_MEMORY_CARVEOUT) = -1;
    return function;
}

static CUresult unload(CUfunction function)
{
    munmap(function->name, strlen(function->name) + 1);
    function->live = false;
    return CUDA_SUCCESS;
}

static CUmodule load_module(const struct fake_image *image)
{
    CUfunction function = load(image);
    function->context = fake_current();
    return (CUmodule)function;
}

void fake_end_modules(CUcontext context)
{
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (functions[i].live && functions[i].context == context)
            unload(&functions[i]);
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    ENTER();
    *module = load_module(image);
    return CUDA_SUCCESS;
}

/* Takes real code, without reading it. Its one kernel has the first name that is asked for. */
CUresult cuModuleLoadFatBinary(CUmodule *module, const void *code)
{
    ENTER();
    fake_require(code, "no code");
    *module = load_module(&(struct fake_image){"", .registers = 32, .max_threads = 1024});
    return CUDA_SUCCESS;
}

CUresult cuModuleLoad(CUmodule *module, const char *path)
{
    return cuModuleLoadFatBinary(module, path);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    ENTER();
    *function = (CUfunction)module;
    if (!(*function)->name[0])
        memccpy((*function)->name, name, '\0', 4095); /* it has a page to itself */
    return strcmp(name, (*function)->name) == 0 ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuModuleUnload(CUmodule module)
{
    ENTER();
    return module ? unload((CUfunction)module) : CUDA_ERROR_INVALID_VALUE;
}

// NOLINTBEGIN(readability-non-const-parameter): the signature is the driver's
CUresult cuLibraryLoadData(CUlibrary *library, const void *image, CUjit_option *jit,
                           void **jit_values, unsigned jit_count, CUlibraryOption *options,
                           void **values, unsigned count)
// NOLINTEND(readability-non-const-parameter)
{
    ENTER();
    fake_require(!jit && !jit_values && !jit_count && !options && !values && !count, "options");
    CUfunction kernel = TAKE(functions);
    kernel->behind = load(image);
    *library = (CUlibrary)kernel;
    return CUDA_SUCCESS;
}

CUresult cuLibraryGetKernel(CUkernel *kernel, CUlibrary library, const char *name)
{
    ENTER();
    *kernel = (CUkernel)library;
    return strcmp(name, ((CUfunction)library)->behind->name) == 0 ? CUDA_SUCCESS
                                                                  : CUDA_ERROR_NOT_FOUND;
}

CUresult cuLibraryUnload(CUlibrary library)
{
    ENTER();
    ((CUfunction)library)->live = false;
    return unload(((CUfunction)library)->behind);
}

static bool is_kernel(CUfunction handle)
{
    fake_require(handle && handle->live, "a dead function was queried");
    return handle->behind;
}

CUresult cuKernelGetFunction(CUfunction *function, CUkernel kernel)
{
    ENTER();
    if (!is_kernel((CUfunction)kernel))
        return CUDA_ERROR_INVALID_HANDLE;
    *function = ((CUfunction)kernel)->behind;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetName(const char **name, CUfunction function)
{
    ENTER();
    if (is_kernel(function))
        return CUDA_ERROR_INVALID_HANDLE;
    fake_tally.names_asked++;
    *name = function->name;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function)
{
    ENTER();
    if (is_kernel(function))
        return CUDA_ERROR_INVALID_HANDLE;
    *value = function->attributes[attribute];
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value)
{
    ENTER();
    (is_kernel(function) ? function->behind : function)->attributes[attribute] = value;
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function, int threads,
                                                     size_t dynamic_shared)
{
    ENTER();
    fake_require(!is_kernel(function) && threads > 0, "a bad occupancy query");
    *blocks = fake_blocks_per_sm(function, (unsigned)threads, dynamic_shared);
    return CUDA_SUCCESS;
}

/* The SMs come in groups, and a cluster must fit in one. */
CUresult cuOccupancyMaxActiveClusters(int *clusters, CUfunction function,
                                      const CUlaunchConfig *config)
{
    static const int groups[] = {18, 18, 18, 18, 16, 16, 14, 14};
    ENTER();
    fake_require(!is_kernel(function) && config->numAttrs >= 1, "a bad cluster query");
    int size = (int)(config->attrs->value.clusterDim.x * config->attrs->value.clusterDim.y *
                     config->attrs->value.clusterDim.z);
    int blocks =
        fake_blocks_per_sm(function, config->blockDimX * config->blockDimY * config->blockDimZ,
                           config->sharedMemBytes);
    *clusters = 0;
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        *clusters += groups[i] * blocks / size;
    return CUDA_SUCCESS;
}
