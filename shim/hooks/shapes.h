/* Reads the shape of a matrix product from the arguments of cuBLAS or cuBLASLt. */
#pragma once

#include "analysis/run/busy/shape.h"

/* From cublas_api.h and cublasLt.h, which not every toolkit has. */
enum {
    CUBLAS_NOT_INITIALIZED = 1,
    /* Stands for the compute type in calls that have none: the handle's math mode decides. */
    BY_MATH_MODE = -1,
};

typedef int (*get_math_mode)(void *handle, int *mode);
typedef int (*get_attribute)(const void *object, int attribute, void *value, size_t size,
                             size_t *written);

struct gemm {
    void *handle;
    int64_t m, n, k, batch;
    int64_t strides[3]; /* the leading dimensions of A, B and C */
    int input, output;  /* cudaDataType */
    int compute;
};

struct matmul {
    const void *operation, *a, *b, *d; /* descriptors */
    get_attribute of_operation, of_layout;
};

/* These return false if the arguments are no product. `math_mode` may be NULL. */
bool shape_of_gemm(const struct gemm *gemm, get_math_mode math_mode, struct shape *shape);
bool shape_of_matmul(const struct matmul *matmul, struct shape *shape);
