// A chain of short kernels with CUDA_LAUNCH_BLOCKING left on, against off.
#include "kernels/common.h"

int main(int count, char **words)
{
    const int items = 1 << 20;
    setenv("CUDA_LAUNCH_BLOCKING", wants_fault(count, words) ? "1" : "0", 1);
    float *data = device_floats(items);
    print_time([&] {
        for (int i = 0; i < 50; i++)
            work<<<items / 256, 256>>>(data, 200);
    });
    print_result(data, items);
}
