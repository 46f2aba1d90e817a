/* A matrix product, as the arguments of a call to cuBLAS give it. */
#pragma once

#include "analysis/gpu/peaks.h"

enum {
    /* Tensor cores are fed at their best only if each column starts at a multiple of this. */
    ALIGNED_BYTES = 16
};

/* It has no padding. cuBLAS stores by columns, so `m` and `n` are the other way round in PyTorch.
 */
struct shape {
    uint32_t m, n, k, batch;
    uint32_t odd_stride; /* a leading dimension that is not aligned, in elements; or 0 */
    uint8_t format;      /* enum number_format */
    uint8_t input_bits, output_bits;
    bool is_complex;
};

static inline double flop_of(const struct shape *shape)
{
    return (shape->is_complex ? 8.0 : 2.0) * shape->m * shape->n * shape->k * shape->batch;
}

/* Of the inputs and the output, each once. */
static inline double bytes_of(const struct shape *shape)
{
    double inputs = ((double)shape->m + shape->n) * shape->k * shape->input_bits;
    return (inputs + (double)shape->m * shape->n * shape->output_bits) / 8 * shape->batch;
}
