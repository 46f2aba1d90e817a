// Sixteen streams of three kernels, issued stream by stream, against round by round.
#include "kernels/common.h"

__global__ void step(float *data)
{
    data[thread_index()] = churn(data[thread_index()], 400000);
}

int main(int count, char **words)
{
    const int streams = 16, rounds = 3, block = 128, blocks = 4, items = block * blocks;
    bool stream_by_stream = wants_fault(count, words);
    float *data = device_floats(streams * items);
    cudaStream_t stream[streams];
    for (cudaStream_t &one : stream)
        CHECK(cudaStreamCreateWithFlags(&one, cudaStreamNonBlocking));
    print_time([&] {
        for (int i = 0; i < streams * rounds; i++) {
            int s = stream_by_stream ? i / rounds : i % streams;
            step<<<blocks, block, 0, stream[s]>>>(data + s * items);
        }
    });
    print_result(data, streams * items);
}
