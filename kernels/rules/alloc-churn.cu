// A scratch buffer allocated and freed in every step, against once.
#include "kernels/common.h"

int main(int count, char **words)
{
    const int items = 1 << 22;
    bool every_step = wants_fault(count, words);
    float *data = device_floats(items), *scratch = device_floats(items);
    print_time([&] {
        if (every_step) {
            CHECK(cudaFree(scratch));
            CHECK(cudaMalloc(&scratch, items * sizeof(float)));
        }
        CHECK(cudaMemcpyAsync(scratch, data, items * sizeof(float), cudaMemcpyDeviceToDevice));
        work<<<items / 256, 256>>>(scratch, 200);
    });
    print_result(scratch, items);
}
