// One kernel, compiled as PTX alone, against with machine code. build.mk compiles this file twice.
// faulty flags: -arch=compute_75

// measured: On an H200 with a cold cache the first launch takes 66,228 us in the faulty form and
// 402 us in the fixed form, so the fix makes it 165 times as fast. The faulty time varied from 20
// to 115 ms between runs.

#include "kernels/common.h"

// example: faulty
// The build has only PTX, which the driver compiles when the program runs:
//     nvcc -arch=compute_75 -o app app.cu
// example: fixed
// This build has machine code for an H100:
//     nvcc -gencode arch=compute_90,code=sm_90 -o app app.cu
// example: end

__global__ void VARIANT(smooth)(float *out, const float *in)
{
    out[thread_index()] = churn(in[thread_index()], 256);
}

void VARIANT(launch)(float *out, const float *in, int items)
{
    VARIANT(smooth)<<<items / 256, 256>>>(out, in);
}

#ifndef FAULTY_PART
void launch_faulty(float *out, const float *in, int items);

int main(int count, char **words)
{
    setenv("CUDA_CACHE_DISABLE", "1", 1); // as in a new container
    const int items = 1 << 22;
    auto launch = wants_fault(count, words) ? launch_faulty : launch_fixed;
    float *in = device_floats(items), *out = device_floats(items);
    // The cost is in the first launch, which loads the code.
    double start = now_us();
    launch(out, in, items);
    CHECK(cudaDeviceSynchronize());
    print_time_since(start);
    print_result(out, items);
}
#endif
