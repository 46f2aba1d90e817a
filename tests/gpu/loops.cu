// Loops whose time is to be accounted for. The arguments are a loop's name, and faulty or fixed.
// A line that ends with "blame NAME" is the one that the top finding of that loop must name.
#include <map>
#include <string>
#include <thread>

#include "kernels/common.h"

namespace
{

const int blocks = 1056, items = blocks * 256;
bool faulty;
float *data;
cudaStream_t stream;

// Its time depends on an argument, and its grid does not.
__global__ void sweep_over(float *values, int count)
{
    for (int i = thread_index(); i < count; i += thread_count())
        values[i] = churn(values[i], 8);
}

__global__ void second(float *values, int rounds)
{
    asm volatile("griddepcontrol.wait;" ::: "memory");
    values[thread_index()] = churn(values[thread_index()], rounds);
    asm volatile("griddepcontrol.launch_dependents;");
}

void compute_for_us(double us)
{
    for (double end = now_us() + us; now_us() < end;)
        continue;
}

void sync_each_op()
{
    for (int i = 0; i < 60000; i++) {
        work<<<blocks, 256, 0, stream>>>(data, 800);
        if (faulty)
            CHECK(cudaStreamSynchronize(stream)); // blame sync_each_op
    }
}

void harmless_sync()
{
    for (int i = 0; i < 50; i++) {
        float residual;
        work<<<blocks, 256, 0, stream>>>(data, 2300000);
        CHECK(cudaStreamSynchronize(stream));
        CHECK(cudaMemcpy(&residual, data, sizeof(residual), cudaMemcpyDeviceToHost));
    }
}

void server()
{
    std::vector<float> request(items);
    for (int i = 0; i < 100; i++) {
        std::this_thread::sleep_for(std::chrono::milliseconds(2 + i * 7 % 13));
        CHECK(cudaMemcpy(data, request.data(), 4096, cudaMemcpyHostToDevice));
        for (int layer = 0; layer < 12; layer++)
            work<<<blocks, 256>>>(data, 20000);
        CHECK(cudaMemcpy(request.data(), data, 4096, cudaMemcpyDeviceToHost));
    }
}

void sweep()
{
    float *values;
    CHECK(cudaMalloc(&values, sizeof(float) << 30));
    for (int power = 12; power <= 30; power++) {
        for (int i = 0; i < 20; i++)
            sweep_over<<<blocks, 256, 0, stream>>>(values, 1 << power);
        if (faulty)
            CHECK(cudaStreamSynchronize(stream));
    }
}

void one_long_launch()
{
    work<<<blocks, 256, 0, stream>>>(data, 60000000);
    for (int i = 0; i < 3; i++)
        work<<<blocks, 256, 0, stream>>>(data, 1);
}

void graph()
{
    sweep_over<<<blocks, 256, 0, stream>>>(data, items);
    cudaGraphExec_t step = captured(stream, [] {
        for (int i = 0; i < 20; i++) {
            work<<<blocks, 256, 0, stream>>>(data, 4000);
            sweep_over<<<blocks, 256, 0, stream>>>(data, items);
        }
    });
    for (int i = 0; i < 800; i++) {
        CHECK(cudaGraphLaunch(step, stream));
        CHECK(cudaStreamSynchronize(stream));
        compute_for_us(400);
    }
}

void dependent()
{
    cudaLaunchAttribute overlap = {cudaLaunchAttributeProgrammaticStreamSerialization};
    overlap.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {blocks, 256, 0, stream, &overlap, 1};
    for (int i = 0; i < 500; i++) {
        for (int layer = 0; layer < 10; layer++)
            CHECK(cudaLaunchKernelEx(&config, second, data, 10000));
        compute_for_us(2000);
    }
}

void many_streams()
{
    std::vector<cudaStream_t> streams = new_streams(15);
    streams.push_back(cudaStreamPerThread);
    for (int i = 0; i < 500; i++) {
        for (int s = 0; s < 16; s++)
            work<<<4, 256, 0, streams[s]>>>(data + s * 1024, s == i % 16 ? 400000 : 20000);
        compute_for_us(2000);
    }
}

void copies()
{
    const size_t bytes = 64 << 20;
    void *pinned, *on_gpu;
    CHECK(cudaMallocHost(&pinned, bytes));
    CHECK(cudaMalloc(&on_gpu, bytes));
    for (int i = 0; i < 300; i++) {
        CHECK(cudaMemcpy(on_gpu, pinned, bytes, cudaMemcpyHostToDevice));
        work<<<blocks, 256>>>(data, 100000);
        CHECK(cudaDeviceSynchronize());
        compute_for_us(1000);
    }
}

void tiny_kernels()
{
    for (int i = 0; i < 100000; i++) {
        work<<<blocks, 256, 0, stream>>>(data, 1);
        compute_for_us(5);
    }
}

#define LOOP(name)  \
    {               \
#name, name \
    }
const std::map<std::string, void (*)()> loops = {
    LOOP(sync_each_op),    LOOP(harmless_sync), LOOP(server),    LOOP(sweep),
    LOOP(one_long_launch), LOOP(graph),         LOOP(dependent), LOOP(many_streams),
    LOOP(copies),          LOOP(tiny_kernels)};

} // namespace

int main(int count, char **words)
{
    faulty = wants_fault(count - 1, words + 1);
    data = device_floats(items);
    stream = new_stream();
    double start = now_us();
    loops.at(words[1])();
    CHECK(cudaDeviceSynchronize());
    print_time_since(start);
    print_result(data, items);
}
