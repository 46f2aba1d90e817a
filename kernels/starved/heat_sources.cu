// Fault: before each step of a solver, the host works out the heat that every cell gains and loses.
// Fix: do it on the GPU.

#include <cmath>

#include "kernels/common.h"

// About ten native stacks are read a second, and shares within ten points take a hundred.
constexpr int blocks = 528, cells = blocks * 256, heaters = 8, warm_up = 2, steps = 1000;

__attribute__((noinline)) void add_heaters(float *sources, float probe)
{
    for (int cell = 0; cell < cells; cell++) {
        float heat = 0;
        for (int heater = 0; heater < heaters; heater++)
            heat += std::exp(-std::fabs(cell * 1e-4f - heater)) * (2 - probe); // blame
        sources[cell] = heat;
    }
}

__attribute__((noinline)) void subtract_losses(float *sources, float probe)
{
    for (int cell = 0; cell < cells; cell++)
        sources[cell] -= std::pow(probe + cell * 1e-6f, 1.25f) * std::log1p(cell * 1e-5f);
}

__global__ void make_sources(float *sources, const float *probe)
{
    const int cell = thread_index();
    float heat = 0;
    for (int heater = 0; heater < heaters; heater++)
        heat += expf(-fabsf(cell * 1e-4f - heater)) * (2 - *probe);
    sources[cell] = heat - powf(*probe + cell * 1e-6f, 1.25f) * log1pf(cell * 1e-5f);
}

__global__ void relax(float *field, const float *sources)
{
    const int cell = thread_index();
    field[cell] = churn(field[cell] + 1e-3f * sources[cell], 250000);
}

// As harness.py prints a timed call.
void print_call(const char *function, double began_us, double ended_us)
{
    std::printf("span %s,%.6f,%.6f\n", function, began_us / 1e6, ended_us / 1e6);
}

int main(int count, char **words)
{
    const bool faulty = wants_fault(count, words);
    float *field = device_floats(cells), *sources = device_floats(cells), *pinned;
    CHECK(cudaMallocHost(&pinned, cells * sizeof(float)));
    std::printf("turn_from %.6f\n", now_us() / 1e6);
    double start = 0;
    for (int step = -warm_up; step < steps; step++) {
        if (step == 0) {
            CHECK(cudaDeviceSynchronize());
            start = now_us();
        }
        if (faulty) {
            float probe;
            CHECK(cudaMemcpy(&probe, field, sizeof probe, cudaMemcpyDeviceToHost));
            const double began = now_us();
            add_heaters(pinned, probe);
            const double between = now_us();
            subtract_losses(pinned, probe);
            print_call("subtract_losses", between, now_us());
            print_call("add_heaters", began, between);
            CHECK(cudaMemcpyAsync(sources, pinned, cells * sizeof(float), cudaMemcpyHostToDevice));
        } else {
            make_sources<<<blocks, 256>>>(sources, field);
        }
        relax<<<blocks, 256>>>(field, sources);
    }
    CHECK(cudaDeviceSynchronize());
    print_time_since(start);
}
