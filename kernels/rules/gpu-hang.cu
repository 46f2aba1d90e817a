// A kernel that waits for a flag which the host sets too late, against one whose flag comes first.

// measured: On an H200 the faulty form waits for 3 s, until its kernel gives up, and the fixed form
// takes 865 us.

#include "kernels/common.h"

__device__ unsigned long long clock_ns()
{
    unsigned long long ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
    return ns;
}

// It gives up after three seconds. The program lowers hang-seconds to one, so that it need not
// wait.
__global__ void await_flag(const volatile int *flag)
{
    const unsigned long long start = clock_ns();
    while (!*flag && clock_ns() - start < 3000000000)
        __nanosleep(100000);
}

int main(int count, char **words)
{
    const bool faulty = wants_fault(count, words);
    setenv("WARPLINT_THRESHOLDS", "hang-seconds=1", 0);
    int *flag;
    CHECK(cudaHostAlloc(&flag, sizeof(int), cudaHostAllocMapped));
    *flag = 0;
    double start = now_us();
    if (faulty) {
        // example: faulty
        await_flag<<<132, 128>>>(flag); // blame
        CHECK(cudaDeviceSynchronize());
        *flag = 1;
        // example: end
    } else {
        // example: fixed
        await_flag<<<132, 128>>>(flag);
        *flag = 1;
        CHECK(cudaDeviceSynchronize());
        // example: end
    }
    print_time_since(start);
    std::printf("result %d\n", *flag);
}
