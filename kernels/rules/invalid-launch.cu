// 50 KiB of shared memory without opting in, against the same with it. Nothing checks the launch.
#include "kernels/common.h"

__global__ void double_tiles(float *out, const float *in)
{
    extern __shared__ float tile[];
    tile[threadIdx.x] = in[thread_index()];
    out[thread_index()] = 2 * tile[threadIdx.x];
}

int main(int count, char **words)
{
    const int items = 1 << 24, block = 512, shared = 50 << 10;
    if (!wants_fault(count, words))
        CHECK(cudaFuncSetAttribute(double_tiles, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   shared));
    float *in = device_floats(items), *out = device_floats(items);
    print_time([&] { double_tiles<<<items / block, block, shared>>>(out, in); });
    print_result(out, items);
}
