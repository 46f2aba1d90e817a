// A window of 24 values indexed by a loop counter, against the same loops unrolled.
#include "kernels/common.h"

constexpr int WINDOW = 24;

template <int UNROLL> __global__ void filter(float *out, const float *in)
{
    float window[WINDOW];
#pragma unroll UNROLL
    for (int j = 0; j < WINDOW; j++)
        window[j] = in[thread_index()] + j;
    for (int pass = 0; pass < 32; pass++) {
#pragma unroll UNROLL
        for (int j = 0; j < WINDOW; j++)
            window[j] = (window[j] + window[(j + 7) % WINDOW]) * 0.5f;
    }
    out[thread_index()] = window[0];
}

int main(int count, char **words)
{
    const int items = 1 << 22;
    auto kernel = wants_fault(count, words) ? filter<1> : filter<WINDOW>;
    float *in = device_floats(items), *out = device_floats(items);
    print_time([&] { kernel<<<items / 256, 256>>>(out, in); });
    print_result(out, items);
}
