#include "analysis/run/call_names.h"

#include <fnmatch.h>

/* The first match wins. */
static const struct {
    const char *driver, *runtime;
} runtime_calls[] = {
    {"cuCtxSynchronize", "cudaDeviceSynchronize"},
    {"cuStreamSynchronize", "cudaStreamSynchronize"},
    {"cuStreamQuery", "cudaStreamQuery"},
    {"cuEventSynchronize", "cudaEventSynchronize"},
    {"cuEventQuery", "cudaEventQuery"},
    {"cuStreamBeginCapture", "cudaStreamBeginCapture"},
    {"cuGraphLaunch", "cudaGraphLaunch"},
    {"cuMemcpy2DAsync", "cudaMemcpy2DAsync"},
    {"cuMemcpy2D*", "cudaMemcpy2D"},
    {"cuMemcpy3DAsync", "cudaMemcpy3DAsync"},
    {"cuMemcpy3D", "cudaMemcpy3D"},
    {"cuMemcpy?to?Async", "cudaMemcpyAsync"},
    {"cuMemcpyAsync", "cudaMemcpyAsync"},
    {"cuMemcpy?to?", "cudaMemcpy"},
    {"cuMemcpy", "cudaMemcpy"},
    {"cuMemsetD8", "cudaMemset"},
    {"cuMemAlloc", "cudaMalloc"},
    {"cuMemAllocPitch", "cudaMallocPitch"},
    {"cuMemAllocManaged", "cudaMallocManaged"},
    {"cuMemAllocAsync", "cudaMallocAsync"},
    {"cuMemAllocFromPoolAsync", "cudaMallocFromPoolAsync"},
    {"cuMemHostAlloc", "cudaHostAlloc"},
    {"cuMemHostRegister", "cudaHostRegister"},
    {"cuStreamCreate*", "cudaStreamCreate"},
    {"cuStreamEndCapture", "cudaStreamEndCapture"},
    {"cuEventCreate", "cudaEventCreate"},
    {"cuGraphCreate", "cudaGraphCreate"},
    {"cuGraphInstantiate*", "cudaGraphInstantiate"},
    {"cuMemsetD8Async", "cudaMemsetAsync"},
    {"cuMemFree", "cudaFree"},
    {"cuMemFreeHost", "cudaFreeHost"},
    {"cuMemHostUnregister", "cudaHostUnregister"},
    {"cuLaunchKernel", "cudaLaunchKernel"},
    {"cuLaunchKernelEx", "cudaLaunchKernelEx"},
    {"cuLaunchCooperativeKernel", "cudaLaunchCooperativeKernel"},
};

struct word call_as_written(const struct place *place)
{
    if (!place->call)
        return (struct word){""};
    /* The headers add versions and stream forms after an underscore. */
    const char *name = place->entry ? place->entry : place->call + strspn(place->call, "_");
    struct word word;
    struct text text = TEXT_IN(word.s);
    text_add_bytes(&text, name, strcspn(name, "_"));
    for (size_t i = 0; place->by_runtime && i < COUNT_OF(runtime_calls); i++) {
        if (fnmatch(runtime_calls[i].driver, word.s, 0) == 0) {
            text = TEXT_IN(word.s);
            text_add(&text, runtime_calls[i].runtime);
            break;
        }
    }
    return word;
}
