// An urgent kernel issued after eight streams' chains, against before. The time is the urgent
// one's.
#include "kernels/common.h"

int main(int count, char **words)
{
    const int streams = 8, items = 128;
    bool urgent_last = wants_fault(count, words);
    float *data = device_floats((streams + 1) * items);
    std::vector<cudaStream_t> stream(streams);
    std::generate(stream.begin(), stream.end(), [] { return new_stream(); });
    cudaStream_t urgent = new_stream(cudaStreamNonBlocking, -1);
    auto issue_chains = [&] {
        for (int i = 0; i < streams * 3; i++)
            work<<<1, items, 0, stream[i / 3]>>>(data + i / 3 * items, 400000);
    };
    print_median([&] {
        if (urgent_last)
            issue_chains();
        double start = now_us();
        work<<<1, items, 0, urgent>>>(data + streams * items, 10000);
        CHECK(cudaStreamSynchronize(urgent));
        double waited = now_us() - start;
        if (!urgent_last)
            issue_chains();
        return waited;
    });
    print_result(data, (streams + 1) * items);
}
