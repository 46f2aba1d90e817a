// The same work on two blocks more than the GPU holds at once, against exactly that many.
#include "kernels/common.h"

__global__ void relax(float *out, const float *in, int count)
{
    for (int i = thread_index(); i < count; i += thread_count())
        out[i] = churn(in[i], 2048);
}

int main(int count, char **words)
{
    const int items = 1 << 24, block = 1024;
    int extra = wants_fault(count, words) ? 2 : 0;
    int per_sm;
    CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, relax, block, 0));
    int blocks = per_sm * sm_count() + extra;
    float *in = device_floats(items), *out = device_floats(items);
    print_time([&] { relax<<<blocks, block>>>(out, in, items); });
    print_result(out, items);
}
