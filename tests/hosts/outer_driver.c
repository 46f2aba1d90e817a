/* A libcuda.so.1 that is only a loader, as under WSL2: each call looks the real one up, and calls
 * it. */
#include <dlfcn.h>
#include <stdlib.h>

#include "shim/cuda_api.h"

#define INNER(name) ((__typeof__(&(name)))dlsym(dlopen(getenv("INNER_DRIVER"), RTLD_NOW), #name))

CUresult cuInit(unsigned flags)
{
    return INNER(cuInit)(flags);
}

CUresult cuLaunchKernel(CUfunction f, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                        unsigned by, unsigned bz, unsigned shared, CUstream stream,
                        void **parameters, void **extra)
{
    return INNER(cuLaunchKernel)(f, gx, gy, gz, bx, by, bz, shared, stream, parameters, extra);
}
