// A library that is built once with each CUDA runtime, for a process that loads both.
#include "kernels/common.h"

template <int RUNTIME> __global__ void halve(float *data)
{
    data[thread_index()] *= 0.5f;
}

extern "C" int run_kernels(int launches)
{
    const int items = 1 << 20;
    int version;
    float *data = device_floats(items);
    for (int i = 0; i < launches; i++)
        halve<CUDART_VERSION / 1000><<<items / 8, 8>>>(data);
    print_result(data, items);
    CHECK(cudaRuntimeGetVersion(&version));
    return version / 1000;
}
