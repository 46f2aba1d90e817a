// Launches in the forms that put nvcc's stubs and the toolkit's headers between a line and the
// driver. The tests find each line by its comment.

#include <cstdio>
#include <cstdlib>
#include <thread>

template <typename T> __global__ void templated(T *out)
{
    *out = 1;
}

static __global__ void file_local(int *out)
{
    *out = 2;
}

namespace inner
{
__global__ void from_lambda(int *out)
{
    *out = 3;
}

template <typename Work> __attribute__((noinline)) void call(Work work)
{
    work();
    asm volatile("");
}
} // namespace inner

extern "C" __global__ void by_api(int *out)
{
    *out = 4;
}

static inline __attribute__((always_inline)) void inlined_launcher(int *out)
{
    file_local<<<8448, 8>>>(out); // launches file_local
}

__global__ void beside_lambda(int *out)
{
    *out = 5;
}

int main(int count, char **)
{
    int *out = nullptr;
    void *arguments[] = {&out};
    templated<float><<<8448, 8>>>(nullptr); // launches templated<float>
    inlined_launcher(out);
    inner::call([&] {
        inner::from_lambda<<<8448, 8>>>(out); // launches inner::from_lambda
    });
    // With a lambda inside another, GCC lists some of the outer one's calls apart from the rest.
    auto outer = [&](int value) {
        beside_lambda<<<8448, 8>>>(out); // launches beside_lambda
        std::thread other([=] { asm volatile("" : : "r"(value)); });
        if (int status = std::fflush(stdout)) {
            std::fprintf(stderr, "%s:%d: %s gave %d\n", __FILE__, __LINE__, "fflush", status);
            std::exit(1);
        }
        other.join();
    };
    outer(0);
    outer(count);
    cudaLaunchKernel(by_api, 8448, 8, arguments); // launches by_api
    for (int step = 0; step < 200 * count; step++) {
        cudaLaunchKernel(by_api, 8448, 256, arguments);
        cudaDeviceSynchronize(); // waits first
        cudaLaunchKernel(by_api, 8448, 256, arguments);
        cudaDeviceSynchronize(); // waits second
    }
}
