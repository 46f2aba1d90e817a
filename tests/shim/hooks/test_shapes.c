/* The shim has no headers of cuBLAS, so its numbers and sizes are checked against the real library.
 */
#include <dlfcn.h>

#include "shim/hooks/shapes.h"
#include "tests/support/harness.h"

#if __has_include(<cublasLt.h>)
#include <cublasLt.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(library, #name))

static struct shape shape_from(void *library, cudaDataType type, cublasComputeType_t compute)
{
    cublasLtMatmulDesc_t operation;
    cublasLtMatrixLayout_t layouts[3];
    const uint64_t sizes[3][2] = {{24, 1001}, {24, 40}, {1001, 40}};
    int32_t transposed = CUBLAS_OP_T;
    int32_t batch = 7;
    cr_assert_eq(REAL(cublasLtMatmulDescCreate)(&operation, compute, CUDA_R_32F), 0);
    REAL(cublasLtMatmulDescSetAttribute)
    (operation, CUBLASLT_MATMUL_DESC_TRANSA, &transposed, sizeof(transposed));
    for (int i = 0; i < 3; i++) {
        REAL(cublasLtMatrixLayoutCreate)
        (&layouts[i], type, sizes[i][0], sizes[i][1], (int64_t)sizes[i][0]);
        REAL(cublasLtMatrixLayoutSetAttribute)
        (layouts[i], CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &batch, sizeof(batch));
    }
    struct matmul matmul = {operation,
                            layouts[0],
                            layouts[1],
                            layouts[2],
                            .of_operation = dlsym(library, "cublasLtMatmulDescGetAttribute"),
                            .of_layout = dlsym(library, "cublasLtMatrixLayoutGetAttribute")};
    struct shape shape;
    cr_assert(shape_of_matmul(&matmul, &shape));
    return shape;
}

Test(shapes, are_read_from_the_descriptors_of_the_real_cublaslt)
{
    void *library = dlopen(built("real-cublasLt.so"), RTLD_NOW);
    if (!library)
        SKIP("%s", dlerror());
    struct shape shape = shape_from(library, CUDA_R_16BF, CUBLAS_COMPUTE_32F);
    cr_assert(shape.m == 1001 && shape.n == 40 && shape.k == 24 && shape.batch == 7);
    cr_assert_eq(shape.odd_stride, 1001);
    cr_assert_eq(shape.format, IN_BF16);
    cr_assert_eq(shape_from(library, CUDA_R_32F, CUBLAS_COMPUTE_32F).format, IN_FP32);
    cr_assert_eq(shape_from(library, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32).format, IN_TF32);
    cr_assert_eq(shape_from(library, CUDA_R_8F_E4M3, CUBLAS_COMPUTE_32F).format, IN_FP8);
}
#else
Test(shapes, are_read_from_the_descriptors_of_the_real_cublaslt)
{
    SKIP("the toolkit has no headers of cuBLAS");
}
#endif
