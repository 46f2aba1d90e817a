// The pairs that were written after the branch analysis was finished.
#pragma once

#include <cooperative_groups.h>

#include "kernels/branches.h"

#define SET "held-out"

EITHER(checkerboard, (threadIdx.x + threadIdx.y) % 2)
SPLIT(checkerboard, {32, 4}, {7, 9});

EITHER(upper_triangle, threadIdx.x > threadIdx.y)
SPLIT(upper_triangle, {32, 32}, {16, 16});

EITHER(row_pairs, threadIdx.y / 2 % 2)
SPLIT(row_pairs, {8, 16}, {24, 8});
QUIET(row_pairs, {16, 16}, {32, 8});

EITHER(wide_sevenths, (size_t(blockIdx.x) * blockDim.x + threadIdx.x) % 7 < 3)
SPLIT(wide_sevenths, 192);

EITHER(hashed, (threadIdx.x * 2654435761u >> 13) & 1)
SPLIT(hashed, 128);

EITHER(bands_of_64, thread_index() / 64 % 3 == 1)
QUIET(bands_of_64, 256);
SPLIT(bands_of_64, 80);

EITHER(byte_fifths, static_cast<unsigned char>(in_block()) % 5 == 0)
SPLIT(byte_fifths, {8, 8, 2});

EITHER(odd_tiles, cooperative_groups::tiled_partition<8>(cooperative_groups::this_thread_block())
                          .meta_group_rank() &
                      1)
SPLIT(odd_tiles, 128);

EITHER(by_ballot, __ballot_sync(~0u, x > 0.9f) != 0)
QUIET(by_ballot, 128);

EITHER(by_block_flag, in[blockIdx.x * 40] > 0.3f)
QUIET(by_block_flag, 128);

ONLY_IF(first_columns, threadIdx.x < 8)
SPLIT(first_columns, {32, 8});
QUIET(first_columns, {8, 32});

ONLY_IF(first_two_warps, in_block() < 64)
QUIET(first_two_warps, {16, 16});

KERNEL(alternating_steps)
{
    float x = in[in_grid()];
    for (int step = 0; step < n % 5 + 3; step++)
        x = (threadIdx.y + step) & 1 ? rise(x, 60) : fall(x, 60);
    out[in_grid()] = x;
}
SPLIT(alternating_steps, {16, 4});
QUIET(alternating_steps, {64, 2});

KERNEL(trigonometry)
{
    int i = in_grid();
    if (i >= n)
        return;
    float x = in[i];
    if (threadIdx.x % 4 == 0)
        x = sinf(x) * powf(x, 1.7f);
    else
        x = cosf(x) + logf(x + 2) / expf(x);
    out[i] = x;
}
SPLIT(trigonometry, 256);

KERNEL(after_data_loop)
{
    float x = in[in_grid()] + 1;
    while (x < 20)
        x *= 1.5f;
    out[in_grid()] = threadIdx.x & 2 ? rise(x) : fall(x / 99);
}
SPLIT(after_data_loop, 128);

KERNEL(block_stride_thirds)
{
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        if (i % 3 == 0)
            out[i] = rise(in[i]);
}
SPLIT(block_stride_thirds, 128);

KERNEL(row_sums)
{
    int lane = threadIdx.x % 32;
    for (int row = thread_index() / 32; row < 100; row += thread_count() / 32) {
        float sum = 0;
        for (int column = lane; column < n; column += 32)
            sum += in[row * n + column];
        for (int offset = 16; offset; offset /= 2)
            sum += __shfl_down_sync(~0u, sum, offset);
        if (lane == 0)
            out[row] = sum / n;
    }
}
QUIET(row_sums, 128);

KERNEL(halo)
{
    __shared__ float tile[18][18];
    int x = threadIdx.x + 1, y = threadIdx.y + 1, i = in_grid() + 64;
    tile[y][x] = in[i];
    if (x == 1)
        tile[y][0] = in[i - 1];
    if (x == 16)
        tile[y][17] = in[i + 1];
    if (y == 1)
        tile[0][x] = in[i - 16];
    if (y == 16)
        tile[17][x] = in[i + 16];
    __syncthreads();
    out[i] = tile[y - 1][x] + tile[y + 1][x] + tile[y][x - 1] + tile[y][x + 1];
}
QUIET(halo, {16, 16});

KERNEL(prefix_sums)
{
    __shared__ float sums[256];
    sums[threadIdx.x] = in[in_grid()];
    for (unsigned step = 1; step < blockDim.x; step *= 2) {
        __syncthreads();
        float before = threadIdx.x >= step ? sums[threadIdx.x - step] : 0;
        __syncthreads();
        sums[threadIdx.x] += before;
    }
    out[in_grid()] = sums[threadIdx.x];
}
QUIET(prefix_sums, 256);

KERNEL(clipped_image)
{
    int x = thread_index(), y = blockIdx.y * blockDim.y + threadIdx.y, side = n / 70;
    if (x < side && y < side)
        out[y * side + x] = rise(in[y * side + x]);
}
QUIET(clipped_image, {16, 16});

KERNEL(rounds_by_row)
{
    out[in_grid()] = fall(in[in_grid()], 40 + threadIdx.y % 4 * 120);
}
SPLIT(rounds_by_row, {8, 16});
QUIET(rounds_by_row, {32, 4});

#undef SET
