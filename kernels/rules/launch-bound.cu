// Two thousand tiny kernels launched one by one, against the same as a graph.
#include "kernels/common.h"

int main(int count, char **words)
{
    const int items = 256 * 256;
    bool one_by_one = wants_fault(count, words);
    float *data = device_floats(items);
    cudaStream_t stream = new_stream();
    auto flood = [&] {
        for (int i = 0; i < 2000; i++)
            work<<<items / 256, 256, 0, stream>>>(data, 1);
    };
    if (one_by_one) {
        print_time(flood);
    } else {
        cudaGraphExec_t graph = captured(stream, flood);
        print_time([&] { CHECK(cudaGraphLaunch(graph, stream)); });
    }
    print_result(data, items);
}
