/* A million launches, each of another configuration. It prints the nanoseconds that they take. */
#include "shim/os/clock.h"
#include "tests/bench/workload.h"

enum {
    SIDE = 1000
};

int main(void)
{
    start_driver();
    uint64_t start = clock_ns();
    for (unsigned kernel = 0; kernel < SIDE; kernel++) {
        CUfunction function = load_kernel(kernel, &(CUmodule){0});
        for (unsigned threads = 1; threads <= SIDE; threads++)
            MUST(cuLaunchKernel(function, 8448, 1, 1, threads, 1, 1, 0, NULL, NULL, NULL));
    }
    printf("%.0f\n", (double)(clock_ns() - start));
    return 0;
}
