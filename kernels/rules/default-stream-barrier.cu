// Independent work on the legacy stream and on a blocking one, against a non-blocking one.
#include "kernels/common.h"

int main(int count, char **words)
{
    const int items = 512;
    cudaStream_t own =
        new_stream(wants_fault(count, words) ? cudaStreamDefault : cudaStreamNonBlocking);
    float *data = device_floats(2 * items);
    print_time([&] {
        for (int i = 0; i < 4; i++) {
            work<<<items / 128, 128, 0, own>>>(data, 200000);
            work<<<items / 128, 128>>>(data + items, 200000);
        }
    });
    print_result(data, 2 * items);
}
