// What the kernels that test the branch analysis share.
#pragma once

#include <initializer_list>

#include "kernels/common.h"

#define KERNEL(name) extern "C" __global__ void name(float *out, const float *in, int n)

using Kernel = void (*)(float *, const float *, int);

// The label is "split" for a split by thread index with real work behind it, "quiet" otherwise.
struct Pair {
    const char *set, *name;
    Kernel kernel;
    dim3 block;
    const char *label;
};

inline std::vector<Pair> pairs;

inline bool add_pairs(const char *set, const char *name, Kernel kernel, const char *label,
                      std::initializer_list<dim3> blocks)
{
    for (dim3 block : blocks)
        pairs.push_back({set, name, kernel, block, label});
    return true;
}

#define SPLIT(name, ...) \
    static bool name##_split = add_pairs(SET, #name, name, "split", {__VA_ARGS__})
#define QUIET(name, ...) \
    static bool name##_quiet = add_pairs(SET, #name, name, "quiet", {__VA_ARGS__})

__device__ inline unsigned in_block()
{
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

__device__ inline int in_grid()
{
    int block = blockIdx.y * gridDim.x + blockIdx.x;
    return block * blockDim.x * blockDim.y * blockDim.z + in_block();
}

// Two kinds of work that the compiler cannot merge.
__device__ inline float rise(float x, int rounds = 200)
{
    for (int i = 0; i < rounds; i++)
        x = x * 0.999f + 0.001f;
    return x;
}

__device__ inline float fall(float x, int rounds = 200)
{
    for (int i = 0; i < rounds; i++)
        x = x * x - 0.25f;
    return x;
}

#define EITHER(name, test)                           \
    KERNEL(name)                                     \
    {                                                \
        float x = in[in_grid()];                     \
        out[in_grid()] = (test) ? rise(x) : fall(x); \
    }

#define ONLY_IF(name, test)      \
    KERNEL(name)                 \
    {                            \
        float x = in[in_grid()]; \
        if (test)                \
            x = rise(x);         \
        out[in_grid()] = x;      \
    }
