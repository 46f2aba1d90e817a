// Writes one element past its array, for compute-sanitizer to find.
#include "kernels/common.h"

__global__ void overrun(float *data)
{
    data[thread_index() + 1] = 0;
}

int main()
{
    float *data = device_floats(1024);
    for (int i = 0; i < 10; i++)
        work<<<8, 128>>>(data, 10);
    overrun<<<8, 128>>>(data);
    cudaDeviceSynchronize();
}
