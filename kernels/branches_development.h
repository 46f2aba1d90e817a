// The pairs that the branch analysis was developed on.
#pragma once

#include "kernels/branches.h"

#define SET "development"

EITHER(row_parity, threadIdx.y & 1)
SPLIT(row_parity, {16, 16}, {8, 8}, {10, 10}, {48, 4});
QUIET(row_parity, {32, 8}, {64, 4}, 256);

EITHER(column_parity, threadIdx.x % 2)
SPLIT(column_parity, 256, {32, 8});
QUIET(column_parity, {1, 64});

ONLY_IF(odd_rows, threadIdx.y & 1)
SPLIT(odd_rows, {16, 16});
QUIET(odd_rows, {32, 8});

ONLY_IF(two_rows_in_three, (blockIdx.y * blockDim.y + threadIdx.y) % 3)
SPLIT(two_rows_in_three, {16, 16});
QUIET(two_rows_in_three, {32, 4});

EITHER(every_third, in_grid() % 3 == 0)
SPLIT(every_third, 128);

EITHER(warp_parity, threadIdx.x / 32 % 2)
SPLIT(warp_parity, {48, 2});
QUIET(warp_parity, 256, {64, 2});

EITHER(half_warp, in_grid() % 32 < 16)
SPLIT(half_warp, 256);

EITHER(plane_parity, threadIdx.z & 1)
SPLIT(plane_parity, {4, 4, 4});
QUIET(plane_parity, {8, 4, 4});

EITHER(half_block, threadIdx.x < blockDim.x / 2)
SPLIT(half_block, 32, 96, {16, 16});
QUIET(half_block, 128);

EITHER(offset_parity, (threadIdx.x + n) & 1)
SPLIT(offset_parity, 128);

EITHER(block_parity, blockIdx.x & 1)
QUIET(block_parity, 128);

EITHER(argument_mask, threadIdx.x &(n + 7) & 31)
QUIET(argument_mask, 128);

EITHER(on_data, x > 0.5f)
QUIET(on_data, 128);

ONLY_IF(bounds_check, in_grid() < n)
QUIET(bounds_check, 256, {16, 16});

ONLY_IF(constant_bound, threadIdx.x < 100)
QUIET(constant_bound, 128);

ONLY_IF(interior, threadIdx.x > 0 && threadIdx.x < 15 && threadIdx.y > 0 && threadIdx.y < 15)
QUIET(interior, {16, 16});

ONLY_IF(bounded_parity, in_grid() < n && in_grid() % 2)
SPLIT(bounded_parity, 256);

KERNEL(early_return)
{
    if (threadIdx.x & 1)
        return;
    out[in_grid()] = rise(in[in_grid()]);
}
SPLIT(early_return, 128);

KERNEL(tiny_arms)
{
    float x = in[in_grid()];
    if (threadIdx.x & 1)
        out[in_grid()] = x * 2;
    else
        out[in_grid() + n] = x + 1;
}
QUIET(tiny_arms, 128);

KERNEL(first_thread_stores)
{
    float x = rise(in[in_grid()]);
    out[in_grid()] = x;
    if (threadIdx.x == 0)
        out[n + blockIdx.x] = x;
}
QUIET(first_thread_stores, 32, 256);

KERNEL(grid_stride)
{
    for (int i = thread_index(); i < 4 * n; i += thread_count())
        out[i] = rise(in[i]);
}
QUIET(grid_stride, 256);

KERNEL(grid_stride_parity)
{
    for (int i = thread_index(); i < n; i += thread_count())
        out[i] = i % 2 ? rise(in[i]) : fall(in[i]);
}
SPLIT(grid_stride_parity, 256);

KERNEL(lane_rounds)
{
    out[in_grid()] = rise(in[in_grid()], threadIdx.x % 32 * 16);
}
SPLIT(lane_rounds, 128);

KERNEL(four_ways)
{
    float x = in[in_grid()];
    switch (threadIdx.y % 4) {
    case 0:
        x = rise(x);
        break;
    case 1:
        x = fall(x);
        break;
    case 2:
        x = rise(fall(x, 50), 70);
        break;
    default:
        x = fall(rise(x, 90), 30);
    }
    out[in_grid()] = x;
}
SPLIT(four_ways, {8, 16});
QUIET(four_ways, {32, 4});

__device__ __noinline__ float by_parity(float x, unsigned index)
{
    return index & 1 ? rise(x) : fall(x);
}

KERNEL(in_callee)
{
    out[in_grid()] = by_parity(in[in_grid()], threadIdx.y);
}
SPLIT(in_callee, {16, 8});
QUIET(in_callee, {32, 8});

KERNEL(specialised_warps)
{
    float x = in[in_grid()];
    out[in_grid()] = __shfl_sync(~0u, threadIdx.x / 32, 0) == 0 ? rise(x) : fall(x);
}
QUIET(specialised_warps, 128);

#define REDUCTION(name, loop, test)            \
    KERNEL(name)                               \
    {                                          \
        __shared__ float sums[1024];           \
        unsigned t = threadIdx.x;              \
        sums[t] = in[in_grid()];               \
        __syncthreads();                       \
        for                                    \
            loop                               \
            {                                  \
                if (test)                      \
                    sums[t] += sums[t + step]; \
                __syncthreads();               \
            }                                  \
        if (t == 0)                            \
            out[blockIdx.x] = sums[0];         \
    }

REDUCTION(interleaved, (unsigned step = 1; step < blockDim.x; step *= 2), t % (2 * step) == 0)
SPLIT(interleaved, 64, 256);

REDUCTION(interleaved_unrolled, (unsigned step = 1; step < 256; step *= 2), t % (2 * step) == 0)
SPLIT(interleaved_unrolled, 256);

REDUCTION(sequential, (unsigned step = blockDim.x / 2; step > 0; step /= 2), t < step)
QUIET(sequential, 32, 256);

// These find the length at which the assembler stops predicating an arm.
#define ARM(length)                                                               \
    KERNEL(arm_of_##length)                                                       \
    {                                                                             \
        float x = in[in_grid()];                                                  \
        if (threadIdx.x & 1) {                                                    \
            _Pragma("unroll") for (int i = 0; i < length; i++) x = x * x - 0.25f; \
            out[n + in_grid()] = x;                                               \
        }                                                                         \
        out[in_grid()] = x;                                                       \
    }

ARM(4)
QUIET(arm_of_4, 128);
ARM(12)
QUIET(arm_of_12, 128);
ARM(32)
SPLIT(arm_of_32, 128);
ARM(64)
SPLIT(arm_of_64, 128);

#undef SET
