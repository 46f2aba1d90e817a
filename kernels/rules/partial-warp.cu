// Arithmetic in blocks of 33 threads, against 64.
#include "kernels/common.h"

__global__ void smooth(float *out, const float *in, int count)
{
    int i = thread_index();
    if (i < count)
        out[i] = churn(in[i], 2048);
}

int main(int count, char **words)
{
    const int items = 1 << 22;
    int block = wants_fault(count, words) ? 33 : 64;
    float *in = device_floats(items), *out = device_floats(items);
    print_time([&] { smooth<<<blocks_for(items, block), block>>>(out, in, items); });
    print_result(out, items);
}
