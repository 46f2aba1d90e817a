// A kernel that takes a marker for an index, against one that tests for it. The error surfaces four
// launches later, at a copy.

// measured: On an H200 the faulty form fails in its last step. warplint names two suspects, and the
// right one alone when it traces faults.

#include "kernels/common.h"

constexpr unsigned no_slot = 1 << 20;

// example: faulty
__global__ void store_row(float *cache, const float *row, unsigned slot)
{
    cache[size_t{slot} * thread_count() + thread_index()] = row[thread_index()];
}
// example: end

// example: fixed
__global__ void store_row_if_any(float *cache, const float *row, unsigned slot)
{
    if (slot != no_slot)
        cache[size_t{slot} * thread_count() + thread_index()] = row[thread_index()];
}
// example: end

int main(int count, char **words)
{
    const auto store = wants_fault(count, words) ? store_row : store_row_if_any;
    const int blocks = 1056, items = blocks * 256, slots = 8, steps = 300;
    float *row = device_floats(items), *cache = device_floats(slots * items), first;
    double start = now_us();
    for (int step = 1; step <= steps; step++) {
        store<<<blocks, 256>>>(cache, row, step < steps ? step % slots : no_slot); // blame
        for (int layer = 0; layer < 4; layer++)
            work<<<blocks, 256>>>(row, 10000);
        if (int status = cudaMemcpy(&first, row, 4, cudaMemcpyDeviceToHost))
            std::printf("error %d@%d\n", status, step);
    }
    print_time_since(start);
}
