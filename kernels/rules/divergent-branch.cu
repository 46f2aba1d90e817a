// Odd and even rows of an image take different paths: blocks of 16x16, against 32x8.
#include "kernels/common.h"

__global__ void stripes(float *out, const float *in, int side)
{
    int x = thread_index(), y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= side || y >= side)
        return;
    float value = in[y * side + x];
    if (y % 2)
        value = churn(value, 1024);
    else
        for (int i = 0; i < 1024; i++)
            value = value * 0.998f + 0.003f;
    out[y * side + x] = value;
}

int main(int count, char **words)
{
    const int side = 2560;
    dim3 block = wants_fault(count, words) ? dim3(16, 16) : dim3(32, 8);
    dim3 grid(blocks_for(side, block.x), blocks_for(side, block.y));
    float *in = device_floats(side * side), *out = device_floats(side * side);
    print_time([&] { stripes<<<grid, block>>>(out, in, side); });
    print_result(out, side * side);
}
