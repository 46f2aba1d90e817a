// Four streams, with a device-wide wait after each one's kernel, against one wait after all.
#include "kernels/common.h"

int main(int count, char **words)
{
    const int streams = 4, items = 512;
    bool waits_each_time = wants_fault(count, words);
    float *data = device_floats(streams * items);
    std::vector<cudaStream_t> stream(streams);
    std::generate(stream.begin(), stream.end(), [] { return new_stream(); });
    print_time([&] {
        for (int s = 0; s < streams; s++) {
            work<<<items / 128, 128, 0, stream[s]>>>(data + s * items, 200000);
            if (waits_each_time)
                CHECK(cudaDeviceSynchronize());
        }
    });
    print_result(data, streams * items);
}
