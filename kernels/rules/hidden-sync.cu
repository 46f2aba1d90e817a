// A value read back after each of 27 layers, against once after the last.
#include "kernels/common.h"

int main(int count, char **words)
{
    const int layers = 27, items = 1 << 20;
    bool each_layer = wants_fault(count, words);
    float *data = device_floats(items), value;
    print_time([&] {
        for (int layer = 1; layer <= layers; layer++) {
            work<<<items / 256, 256>>>(data, 200);
            if (each_layer || layer == layers)
                CHECK(cudaMemcpy(&value, data, sizeof(value), cudaMemcpyDeviceToHost));
        }
    });
    print_result(data, items);
}
