// The demo: a small pipeline with two slips in it, and nothing in it that knows of warplint.
#include "kernels/common.h"

template <typename T> __global__ void gather(T *out, const T *in, int count)
{
    int i = thread_index();
    if (i < count)
        out[i] = in[count - 1 - i];
}

__global__ void normalise(float *data, int count)
{
    for (int i = thread_index(); i < count; i += thread_count())
        data[i] *= 0.5f;
}

__global__ void activate(float *data)
{
    data[thread_index()] = tanhf(data[thread_index()]);
}

int main()
{
    const int items = 1 << 22;
    float *in = device_floats(items), *out = device_floats(items);
    for (int step = 0; step < 100; step++) {
        gather<<<items / 8, 8>>>(out, in, items);
        normalise<<<4, 256>>>(out, items);
        activate<<<items / 256, 256>>>(out);
    }
    print_result(out, items);
}
