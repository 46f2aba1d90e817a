// A captured step whose second kernel forgets the stream, against one that does not.
// The faulty program is quicker because it is wrong: its replays leave that kernel out.
#include "kernels/common.h"

int main(int count, char **words)
{
    const int items = 1 << 20;
    bool forgets = wants_fault(count, words);
    float *data = device_floats(items);
    cudaStream_t stream = new_stream();
    cudaGraphExec_t graph = captured(stream, [&] {
        work<<<items / 256, 256, 0, stream>>>(data, 10);
        work<<<items / 256, 256, 0, forgets ? nullptr : stream>>>(data, 20);
    });
    CHECK(cudaDeviceSynchronize());
    print_time([&] { CHECK(cudaGraphLaunch(graph, stream)); });
    print_result(data, items);
}
