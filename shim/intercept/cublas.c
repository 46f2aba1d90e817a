#include "shim/intercept/cublas.h"

#include "shim/hooks/products.h"
#include "shim/hooks/shapes.h"
#include "shim/intercept/routes.h"
#include "shim/os/objects.h"

enum product_call {
#define GEMM(symbol, ...) CALL_##symbol,
#define MATMUL GEMM
#include "shim/intercept/cublas.def"
#undef GEMM
#undef MATMUL
    PRODUCT_CALLS,
};

/* What each stand-in passes its calls on to. A second copy of the library is not wrapped. */
static void *_Atomic looked_up[PRODUCT_CALLS];

/* Handles and descriptors mean something only to the copy of the library that they are for. */
#define BESIDE(name, real)                                                  \
    ({                                                                      \
        static struct routed_symbol companion = {#name, .is_beside = true}; \
        target_for(&companion, real);                                       \
    })

static struct thread *begin_gemm(const void *real, const struct gemm *gemm)
{
    struct thread *thread = product_caller();
    struct shape shape;
    if (!thread || !gemm->handle || !shape_of_gemm(gemm, BESIDE(cublasGetMathMode, real), &shape))
        return NULL;
    product_begin(thread, &shape);
    return thread;
}

static struct thread *begin_matmul(const void *real, struct matmul *matmul)
{
    struct thread *thread = product_caller();
    struct shape shape;
    if (!thread)
        return NULL;
    matmul->of_operation = BESIDE(cublasLtMatmulDescGetAttribute, real);
    matmul->of_layout = BESIDE(cublasLtMatrixLayoutGetAttribute, real);
    if (!shape_of_matmul(matmul, &shape))
        return NULL;
    product_begin(thread, &shape);
    return thread;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `arguments` and `parameters` bring their own
#define WRAPPER(name, target, parameters, arguments, kind, ...)                  \
    int name parameters                                                          \
    {                                                                            \
        int(*real) parameters = target;                                          \
        if (!real)                                                               \
            return CUBLAS_NOT_INITIALIZED;                                       \
        struct thread *thread = begin_##kind(real, &(struct kind){__VA_ARGS__}); \
        int status = real arguments;                                             \
        if (thread)                                                              \
            product_end(thread);                                                 \
        return status;                                                           \
    }

#define EXPORT_IN(major, library, symbol, ...)                                               \
    static struct routed_symbol route_##major##_##symbol = {#symbol, library ".so." #major}; \
    EXPORTED WRAPPER(label_##major##_##symbol,                                               \
                     target_for(&route_##major##_##symbol, __builtin_return_address(0)),     \
                     __VA_ARGS__) __asm__(".symver label_" #major "_" #symbol ", " #symbol   \
                                          "@" library ".so." #major);

#define WRAPPERS(library, symbol, ...)          \
    EXPORT_IN(12, library, symbol, __VA_ARGS__) \
    EXPORT_IN(13, library, symbol, __VA_ARGS__) \
    static WRAPPER(stand_in_##symbol, looked_up[CALL_##symbol], __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

#define GEMM(symbol, parameters, arguments, ...) \
    WRAPPERS("libcublas", symbol, parameters, arguments, gemm, __VA_ARGS__)
#define MATMUL(symbol, parameters, arguments, ...) \
    WRAPPERS("libcublasLt", symbol, parameters, arguments, matmul, __VA_ARGS__)
#include "shim/intercept/cublas.def"
#undef GEMM
#undef MATMUL

static const struct stand_in {
    const char *name;
    void *function;
} stand_ins[PRODUCT_CALLS] = {
#define GEMM(symbol, ...) {#symbol, stand_in_##symbol},
#define MATMUL GEMM
#include "shim/intercept/cublas.def"
};

static enum product_call call_named(const char *name)
{
    enum product_call call = 0;
    while (call < PRODUCT_CALLS && strcmp(stand_ins[call].name, name) != 0)
        call++;
    return call;
}

bool is_cublas_product(const char *name)
{
    return call_named(name) < PRODUCT_CALLS;
}

/* Only the symbol's version says that its parameters are those that we know. */
static bool is_known_export(const char *name, const void *address)
{
    static const char *const versions[] = {"libcublas.so.12", "libcublas.so.13",
                                           "libcublasLt.so.12", "libcublasLt.so.13"};
    struct object object;
    if (!object_at(address, &object) || object_is_shim(&object) || object_symbol(&object, name, ""))
        return false;
    for (size_t i = 0; i < COUNT_OF(versions); i++)
        if (object_symbol(&object, name, versions[i]) == address)
            return true;
    return false;
}

void *cublas_stand_in_for(const char *name, void *real)
{
    enum product_call call = call_named(name);
    void *known = NULL;
    return is_known_export(name, real) &&
                   (atomic_compare_exchange_strong(&looked_up[call], &known, real) || known == real)
               ? stand_ins[call].function
               : real;
}
