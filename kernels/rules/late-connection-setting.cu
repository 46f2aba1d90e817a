// Sixteen chains, with the connection count raised after the first CUDA call, against before it.
#include "kernels/common.h"

int main(int count, char **words)
{
    const int streams = 16, items = 512;
    if (wants_fault(count, words))
        sm_count();
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "16", 1);
    float *data = device_floats(streams * items);
    std::vector<cudaStream_t> stream(streams);
    std::generate(stream.begin(), stream.end(), [] { return new_stream(); });
    print_time([&] {
        for (int i = 0; i < streams * 3; i++)
            work<<<items / 128, 128, 0, stream[i / 3]>>>(data + i / 3 * items, 400000);
    });
    print_result(data, streams * items);
}
