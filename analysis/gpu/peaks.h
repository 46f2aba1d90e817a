/* The most arithmetic and memory traffic that a GPU can do. */
#pragma once

#include "analysis/gpu/gpu.h"

/* FORMAT(ID, name). What a product is computed in. Recordings hold the numbers, so add to the end.
 */
#define NUMBER_FORMATS(FORMAT) \
    FORMAT(FP64, "fp64")       \
    FORMAT(FP32, "fp32")       \
    FORMAT(TF32, "tf32")       \
    FORMAT(FP16, "fp16")       \
    FORMAT(BF16, "bf16")       \
    FORMAT(FP8, "fp8")         \
    FORMAT(INT8, "int8")       \
    FORMAT(FP4, "fp4")         \
    FORMAT(OTHER, "other")

enum number_format {
#define FORMAT_ID(id, name) IN_##id,
    NUMBER_FORMATS(FORMAT_ID)
#undef FORMAT_ID
    NUMBER_FORMAT_COUNT,
};

const char *number_format_name(enum number_format format);

static inline bool needs_tensor_cores(enum number_format format)
{
    return format > IN_FP32 && format < IN_OTHER;
}

/* For dense products at the GPU's highest clock. Either is 0 if it is not known. */
double peak_flop_per_ns(const struct gpu *gpu, enum number_format format);
double peak_bytes_per_ns(const struct gpu *gpu);
