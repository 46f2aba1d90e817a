// Eight bytes copied out after each kernel: into ordinary memory, against pinned.
#include "kernels/common.h"

int main(int count, char **words)
{
    const int steps = 27, items = 1 << 20;
    float ordinary[2 * steps], *out = ordinary;
    if (!wants_fault(count, words))
        CHECK(cudaMallocHost(&out, sizeof(ordinary)));
    float *data = device_floats(items);
    cudaStream_t stream = new_stream();
    print_time([&] {
        for (int step = 0; step < steps; step++) {
            work<<<items / 256, 256, 0, stream>>>(data, 200);
            CHECK(cudaMemcpyAsync(out + 2 * step, data, 8, cudaMemcpyDeviceToHost, stream));
        }
    });
    print_result(data, items);
}
