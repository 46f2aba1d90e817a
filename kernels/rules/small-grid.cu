// A grid-stride loop on 4 blocks, against 32 for each SM.
#include "kernels/common.h"

__global__ void scale(float *out, const float *in, int count)
{
    for (int i = thread_index(); i < count; i += thread_count())
        out[i] = 2 * in[i];
}

int main(int count, char **words)
{
    const int items = 1 << 24;
    int blocks = wants_fault(count, words) ? 4 : 32 * sm_count();
    float *in = device_floats(items), *out = device_floats(items);
    print_time([&] { scale<<<blocks, 256>>>(out, in, items); });
    print_result(out, items);
}
