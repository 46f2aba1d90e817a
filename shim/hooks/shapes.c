#include "shim/hooks/shapes.h"

enum {
    MATH_MODE_BITS = 0xf,
    TF32_TENSOR_OP_MATH = 3,
    COMPUTE_32F = 68,
    COMPUTE_32F_FAST_16F = 74,
    COMPUTE_32F_FAST_16BF = 75,
    COMPUTE_32F_FAST_TF32 = 77,
    LAYOUT_TYPE = 0,
    LAYOUT_ROWS = 2,
    LAYOUT_COLUMNS = 3,
    LAYOUT_STRIDE = 4,
    LAYOUT_BATCH = 5,
    OPERATION_COMPUTE_TYPE = 0,
    OPERATION_TRANSPOSES_A = 3,
};

/* By cudaDataType. */
static const struct data_type {
    uint8_t bits, format;
    bool is_complex;
} data_types[] = {
    [0] = {32, IN_FP32},       [1] = {64, IN_FP64},        [2] = {16, IN_FP16},
    [3] = {8, IN_INT8},        [4] = {64, IN_FP32, true},  [5] = {128, IN_FP64, true},
    [6] = {32, IN_FP16, true}, [8] = {8, IN_INT8},         [10] = {32, IN_OTHER},
    [14] = {16, IN_BF16},      [15] = {32, IN_BF16, true}, [28] = {8, IN_FP8},
    [29] = {8, IN_FP8},        [33] = {4, IN_FP4},
};

static struct data_type data_type(int type)
{
    return (size_t)type < COUNT_OF(data_types) && data_types[type].bits
               ? data_types[type]
               : (struct data_type){0, IN_OTHER};
}

static enum number_format format_of_fp32(const struct gemm *gemm, get_math_mode math_mode)
{
    int mode = 0;
    if ((gemm->compute == BY_MATH_MODE || gemm->compute == COMPUTE_32F) && math_mode &&
        math_mode(gemm->handle, &mode) == 0 && (mode & MATH_MODE_BITS) == TF32_TENSOR_OP_MATH)
        return IN_TF32;
    return gemm->compute == COMPUTE_32F_FAST_TF32   ? IN_TF32
           : gemm->compute == COMPUTE_32F_FAST_16F  ? IN_FP16
           : gemm->compute == COMPUTE_32F_FAST_16BF ? IN_BF16
                                                    : IN_FP32;
}

static bool is_a_size(int64_t size)
{
    return size > 0 && size <= UINT32_MAX;
}

bool shape_of_gemm(const struct gemm *gemm, get_math_mode math_mode, struct shape *shape)
{
    if (!is_a_size(gemm->m) || !is_a_size(gemm->n) || !is_a_size(gemm->k) ||
        !is_a_size(gemm->batch))
        return false;
    struct data_type input = data_type(gemm->input);
    struct data_type output = data_type(gemm->output);
    *shape = (struct shape){(uint32_t)gemm->m,
                            (uint32_t)gemm->n,
                            (uint32_t)gemm->k,
                            (uint32_t)gemm->batch,
                            0,
                            input.format == IN_FP32 ? (uint8_t)format_of_fp32(gemm, math_mode)
                                                    : input.format,
                            input.bits,
                            output.bits,
                            input.is_complex};
    for (int i = 0; i < 3; i++)
        if (is_a_size(gemm->strides[i]) && gemm->strides[i] > shape->odd_stride &&
            gemm->strides[i] * (i < 2 ? input.bits : output.bits) / 8 % ALIGNED_BYTES)
            shape->odd_stride = (uint32_t)gemm->strides[i];
    return true;
}

/* 0 if it cannot be had. */
#define ATTRIBUTE(type, get, object, attribute)                              \
    ({                                                                       \
        type value = 0;                                                      \
        size_t written;                                                      \
        get(object, attribute, &value, sizeof(value), &written) ? 0 : value; \
    })
#define OF_LAYOUT(type, layout, attribute) \
    ATTRIBUTE(type, matmul->of_layout, matmul->layout, attribute)
#define OF_OPERATION(attribute) \
    ATTRIBUTE(int32_t, matmul->of_operation, matmul->operation, attribute)

bool shape_of_matmul(const struct matmul *matmul, struct shape *shape)
{
    if (!matmul->operation || !matmul->a || !matmul->b || !matmul->d || !matmul->of_layout ||
        !matmul->of_operation)
        return false;
    int summed = OF_OPERATION(OPERATION_TRANSPOSES_A) ? LAYOUT_ROWS : LAYOUT_COLUMNS;
    struct gemm gemm = {NULL,
                        OF_LAYOUT(int64_t, d, LAYOUT_ROWS),
                        OF_LAYOUT(int64_t, d, LAYOUT_COLUMNS),
                        OF_LAYOUT(int64_t, a, summed),
                        OF_LAYOUT(int32_t, d, LAYOUT_BATCH),
                        {OF_LAYOUT(int64_t, a, LAYOUT_STRIDE), OF_LAYOUT(int64_t, b, LAYOUT_STRIDE),
                         OF_LAYOUT(int64_t, d, LAYOUT_STRIDE)},
                        OF_LAYOUT(int32_t, a, LAYOUT_TYPE),
                        OF_LAYOUT(int32_t, d, LAYOUT_TYPE),
                        OF_OPERATION(OPERATION_COMPUTE_TYPE)};
    return shape_of_gemm(&gemm, NULL, shape);
}
