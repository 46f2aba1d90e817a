// A buffer for which there is no room beside a cache, against the same once the cache is freed.

// measured: On an H100 the faulty form asks for 47 GiB while it holds as much, and fails. The fixed
// form gets its buffer.

#include "kernels/common.h"

int main(int count, char **words)
{
    const bool faulty = wants_fault(count, words);
    size_t free_bytes, all_bytes;
    CHECK(cudaMemGetInfo(&free_bytes, &all_bytes));
    const size_t size = free_bytes / 5 * 3;
    void *cache, *buffer;
    cudaError_t status;
    double start = now_us();
    if (faulty) {
        // example: faulty
        CHECK(cudaMalloc(&cache, size));
        status = cudaMalloc(&buffer, size);
        // example: end
    } else {
        // example: fixed
        CHECK(cudaMalloc(&cache, size));
        CHECK(cudaFree(cache));
        status = cudaMalloc(&buffer, size);
        // example: end
    }
    print_time_since(start);
    std::printf("error %d\n", status);
}
