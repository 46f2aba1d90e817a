/* Stands for one of several CUDA runtimes in a process; with USER, for a library that links one. */
#include "shim/cuda_api.h"
#include "tests/fake/control.h"

#ifndef WHICH
#define WHICH 13
#endif

int cudaDeviceSynchronize(void);

#ifdef USER
int synchronise(void)
{
    volatile int which = cudaDeviceSynchronize();
    return which;
}
#else
int cudaDeviceSynchronize(void)
{
    CUcontext context;
    CUmodule module;
    CUfunction function;
    cuInit(0);
    cuDevicePrimaryCtxRetain(&context, 0);
    cuCtxSetCurrent(context);
    cuModuleLoadData(&module, &(struct fake_image){__FILE__, WHICH, 0, 0, 1024, 0});
    cuModuleGetFunction(&function, module, __FILE__);
    cuLaunchKernel(function, 8448, 1, 1, 256, 1, 1, 0, NULL, NULL, NULL);
    return WHICH;
}
#endif
