// A gather with 8 threads a block, against 256.
#include "kernels/common.h"

template <typename T> __global__ void gather(T *out, const T *in, int count)
{
    int i = thread_index();
    if (i < count)
        out[i] = in[count - 1 - i];
}

int main(int count, char **words)
{
    const int items = 1 << 24;
    int block = wants_fault(count, words) ? 8 : 256;
    float *in = device_floats(items), *out = device_floats(items);
    print_time([&] { gather<<<blocks_for(items, block), block>>>(out, in, items); });
    print_result(out, items);
}
