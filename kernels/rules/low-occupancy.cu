// A kernel that needs 1 KiB of shared memory is given all that a block can have, against 1 KiB.
#include "kernels/common.h"

__global__ void reverse_tiles(float *out, const float *in)
{
    extern __shared__ float tile[];
    tile[threadIdx.x] = in[thread_index()];
    __syncthreads();
    out[thread_index()] = tile[blockDim.x - 1 - threadIdx.x];
}

int main(int count, char **words)
{
    const int items = 1 << 24, block = 256;
    int shared = block * sizeof(float);
    if (wants_fault(count, words))
        CHECK(cudaDeviceGetAttribute(&shared, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
    CHECK(cudaFuncSetAttribute(reverse_tiles, cudaFuncAttributeMaxDynamicSharedMemorySize, shared));
    float *in = device_floats(items), *out = device_floats(items);
    print_time([&] { reverse_tiles<<<items / block, block, shared>>>(out, in); });
    print_result(out, items);
}
