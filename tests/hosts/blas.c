/*
 * A stand-in for cuBLAS and cuBLASLt with AS_LIBRARY, and otherwise a program that calls each of
 * their products once. Both go by the real headers. The library prints every argument that it gets,
 * so a wrapper with a wrong signature changes the program's output.
 */
#include <cublasLt.h>
#include <cublas_v2.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/text.h"
#include "shim/driver/cuda_api.h"
#include "tests/fake/control.h"

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define HEAD(size) cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, size m, size n, size k
#define HEADS handle, op_a, op_b, m, n, k
#define TYPED(letter, plain, T, size, width) \
    GEMM(cublas##letter##gemm##plain##width, 1, sizeof(T), \
         (HEAD(size), const T *alpha, const T *a, size lda, const T *b, size ldb, const T *beta, T *c, size ldc), \
         HEADS, alpha, a, lda, b, ldb, beta, c, ldc) \
    GEMM(cublas##letter##gemmBatched##width, batch, sizeof(T), \
         (HEAD(size), const T *alpha, const T *const a[], size lda, const T *const b[], size ldb, const T *beta, \
          T *const c[], size ldc, size batch), HEADS, alpha, a, lda, b, ldb, beta, c, ldc, batch) \
    GEMM(cublas##letter##gemmStridedBatched##width, batch, sizeof(T), \
         (HEAD(size), const T *alpha, const T *a, size lda, long long step_a, const T *b, size ldb, long long step_b, \
          const T *beta, T *c, size ldc, long long step_c, size batch), \
         HEADS, alpha, a, lda, step_a, b, ldb, step_b, beta, c, ldc, step_c, batch)
#define MIXED(scalar, in, out, size) \
    HEAD(size), const scalar *alpha, in a, cudaDataType type_a, size lda, in b, cudaDataType type_b, size ldb, \
    const scalar *beta, out c, cudaDataType type_c, size ldc
#define MIXEDS HEADS, alpha, a, type_a, lda, b, type_b, ldb, beta, c, type_c, ldc
#define HOW cublasComputeType_t compute, cublasGemmAlgo_t algorithm
#define BYTES (type_a == CUDA_R_32F ? 4 : 2)
#define GEMMS(size, width) \
    TYPED(S, _v2, float, size, width) \
    TYPED(D, _v2, double, size, width) \
    TYPED(C, _v2, cuComplex, size, width) \
    TYPED(Z, _v2, cuDoubleComplex, size, width) \
    GEMM(cublasSgemmEx##width, 1, BYTES, (MIXED(float, const void *, void *, size)), MIXEDS) \
    GEMM(cublasGemmEx##width, 1, BYTES, (MIXED(void, const void *, void *, size), HOW), MIXEDS, compute, algorithm) \
    GEMM(cublasGemmBatchedEx##width, batch, BYTES, (MIXED(void, const void *const *, void *const *, size), size batch, HOW), \
         MIXEDS, batch, compute, algorithm) \
    GEMM(cublasGemmStridedBatchedEx##width, batch, BYTES, \
         (HEAD(size), const void *alpha, const void *a, cudaDataType type_a, size lda, long long step_a, const void *b, \
          cudaDataType type_b, size ldb, long long step_b, const void *beta, void *c, cudaDataType type_c, size ldc, \
          long long step_c, size batch, HOW), \
         HEADS, alpha, a, type_a, lda, step_a, b, type_b, ldb, step_b, beta, c, type_c, ldc, step_c, batch, compute, algorithm)
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

#ifdef AS_LIBRARY
#pragma GCC diagnostic ignored "-Wint-conversion" /* pointers are printed as numbers */

static void print_arguments(const char *name, const int64_t *arguments, size_t count)
{
    for (size_t i = 0; i < count && !getenv("BLAS_QUIET"); i++)
        printf("%s %lx%s", i ? "" : name, (long)arguments[i], i + 1 < count ? "" : "\n");
}

/* At the rates of Hopper: in 16 bits, 700 TFLOP/s if aligned and 110 if not. */
static void multiply(double flop, size_t bytes, bool is_aligned)
{
    static struct kernel {
        int micros;
        CUfunction function;
    } kernels[512];
    int micros = 3 + (int)(flop / (bytes > 2 ? 50e6 : is_aligned ? 700e6 : 110e6));
    struct kernel *kernel = kernels;
    while (kernel->function && kernel->micros != micros)
        kernel++;
    CUmodule module;
    if (!kernel->function &&
        !cuModuleLoadData(&module, &(struct fake_image){"nvjet_gemm", 32, 0, 0, 1024, micros}))
        cuModuleGetFunction(&kernel->function, module, "nvjet_gemm");
    kernel->micros = micros;
    cuLaunchKernel(kernel->function, 8448, 1, 1, 256, 1, 1, 0, NULL, NULL, NULL);
}

cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t *mode)
{
    *mode = (uintptr_t)handle == 2 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH;
    return CUBLAS_STATUS_SUCCESS;
}

/* As in the real one, a product may be passed on to another, through the symbol that is exported.
 */
#define GEMM(name, batches, bytes, parameters, ...)                                                \
    cublasStatus_t name parameters                                                                 \
    {                                                                                              \
        const int64_t all[] = {__VA_ARGS__};                                                       \
        print_arguments(#name, all, COUNT_OF(all));                                                \
        if (m < 0)                                                                                 \
            return CUBLAS_STATUS_INVALID_VALUE;                                                    \
        multiply(2.0 * (double)m * (double)n * (double)k * (double)(batches), bytes,               \
                 (lda | ldb | ldc) % 8 == 0);                                                      \
        if (op_b == CUBLAS_OP_C)                                                                   \
            cublasSgemm_v2(handle, op_a, CUBLAS_OP_N, 8, 8, 8, NULL, NULL, 8, NULL, 8, NULL, NULL, \
                           8);                                                                     \
        return CUBLAS_STATUS_SUCCESS;                                                              \
    }
GEMMS(int, )
GEMMS(int64_t, _64)

/* A descriptor is an array of its attributes. */
static cublasStatus_t get(const void *descriptor, int attribute, void *value, size_t size)
{
    memcpy(value, (const int64_t *)descriptor + attribute, size);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatrixLayoutGetAttribute(cublasLtMatrixLayout_t layout,
                                                cublasLtMatrixLayoutAttribute_t attribute,
                                                void *value, size_t size, size_t *written)
{
    *written = size;
    return get(layout, attribute, value, size);
}

cublasStatus_t cublasLtMatmulDescGetAttribute(cublasLtMatmulDesc_t operation,
                                              cublasLtMatmulDescAttributes_t attribute, void *value,
                                              size_t size, size_t *written)
{
    *written = size;
    return get(operation, attribute, value, size);
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                              const void *alpha, const void *a, cublasLtMatrixLayout_t of_a,
                              const void *b, cublasLtMatrixLayout_t of_b, const void *beta,
                              const void *c, cublasLtMatrixLayout_t of_c, void *d,
                              cublasLtMatrixLayout_t of_d, const cublasLtMatmulAlgo_t *algorithm,
                              void *workspace, size_t bytes, cudaStream_t stream)
{
    const int64_t all[] = {
        handle, (int64_t)operation->data[0], alpha,     a,         (int64_t)of_a->data[2],
        b,      (int64_t)of_b->data[2],      beta,      c,         of_c,
        d,      (int64_t)of_d->data[2],      algorithm, workspace, (int64_t)bytes,
        stream};
    print_arguments("cublasLtMatmul", all, COUNT_OF(all));
    multiply(0, 2, true);
    multiply(0, 2, true);
    return CUBLAS_STATUS_SUCCESS;
}
#else
#define FAKE(type, number) ((type)(uintptr_t)(number))

static void *library;
#define CALL(name, ...) (library ? (__typeof__(&name))dlsym(library, #name) : name)(__VA_ARGS__)

static void call_gemms(cublasHandle_t handle, cublasOperation_t op_b, int m)
{
    cublasOperation_t op_a = CUBLAS_OP_T;
    // NOLINTBEGIN(readability-isolate-declaration): they go in threes
    const int n = 64, k = 128, batch = 3;
    const int lda = 136, ldb = 144, ldc = 152;
    const long long step_a = 1LL << 40, step_b = 1LL << 41, step_c = 1LL << 42;
    void *alpha = FAKE(void *, 0xa1000), *beta = FAKE(void *, 0xbe000);
    void *a = FAKE(void *, 0xa0000), *b = FAKE(void *, 0xb0000), *c = FAKE(void *, 0xc0000);
    cudaDataType type_a = CUDA_R_16BF, type_b = CUDA_R_16F, type_c = CUDA_R_32F;
    // NOLINTEND(readability-isolate-declaration)
    cublasComputeType_t compute = CUBLAS_COMPUTE_32F;
    cublasGemmAlgo_t algorithm = CUBLAS_GEMM_ALGO7;
#define GEMM(name, batches, bytes, parameters, ...) printf("%d\n", CALL(name, __VA_ARGS__));
    GEMMS(int, )
    GEMMS(int64_t, _64)
}

static void call_matmul(void)
{
    cublasLtMatmulDescOpaque_t operation = {
        {[CUBLASLT_MATMUL_DESC_COMPUTE_TYPE] = CUBLAS_COMPUTE_32F}};
    cublasLtMatrixLayoutOpaque_t a = {{CUDA_R_16F, 0, 1001, 24, 1001, 1}};
    cublasLtMatrixLayoutOpaque_t b = {{CUDA_R_16F, 0, 24, 40, 24, 1}};
    cublasLtMatrixLayoutOpaque_t d = {{CUDA_R_16F, 0, 1001, 40, 1001, 1}};
    for (int i = 0; i < 10; i++)
        printf("%d\n", CALL(cublasLtMatmul, FAKE(cublasLtHandle_t, 1), &operation, FAKE(void *, 2),
                            FAKE(void *, 3), &a, FAKE(void *, 4), &b, FAKE(void *, 5),
                            FAKE(void *, 6), FAKE(cublasLtMatrixLayout_t, 7), FAKE(void *, 8), &d,
                            FAKE(void *, 9), FAKE(void *, 10), 11, FAKE(cudaStream_t, 12)));
}

/* Usage: blas-host link|LIBRARY plain|tf32|nested|refused|lt */
int main(int count, char **words)
{
    CUcontext context;
    if (count != 3 || cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) ||
        cuCtxSetCurrent(context))
        return 2;
    library = strcmp(words[1], "link") == 0 ? NULL : dlopen(words[1], RTLD_NOW);
    if (strcmp(words[2], "lt") == 0)
        call_matmul();
    else
        call_gemms(FAKE(cublasHandle_t, strcmp(words[2], "tf32") == 0 ? 2 : 1),
                   strcmp(words[2], "nested") == 0 ? CUBLAS_OP_C : CUBLAS_OP_N,
                   strcmp(words[2], "refused") == 0 ? -1 : 1 << 17);
    return cuCtxSynchronize() != CUDA_SUCCESS;
}
#endif
