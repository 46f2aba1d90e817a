// Sixteen streams of three kernels, issued stream by stream, against round by round.
#include "kernels/common.h"

int main(int count, char **words)
{
    const int streams = 16, rounds = 3, items = 512;
    bool stream_by_stream = wants_fault(count, words);
    float *data = device_floats(streams * items);
    std::vector<cudaStream_t> stream(streams);
    std::generate(stream.begin(), stream.end(), [] { return new_stream(); });
    print_time([&] {
        for (int i = 0; i < streams * rounds; i++) {
            int s = stream_by_stream ? i / rounds : i % streams;
            work<<<items / 128, 128, 0, stream[s]>>>(data + s * items, 400000);
        }
    });
    print_result(data, streams * items);
}
