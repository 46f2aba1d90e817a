#include <limits.h>

#include "analysis/rules/advice.h"
#include "analysis/rules/rule.h"
#include "analysis/run/kernels/grid_groups.h"
#include "analysis/run/kernels/owners.h"

/*
 * The share of a kernel's time that tensor cores save. Hopper's was measured with TF32: large
 * products are five times as fast, and convolutions twice or more. The others follow from NVIDIA's
 * peak rates. The first row that fits holds, and a GPU that fits none has no tensor cores.
 */
static const struct tensor_cores {
    int first, last;    /* architectures, as in 90 for sm_90 */
    bool has_fast_tf32; /* at least twice the rate of fp32; otherwise only 16 bits gain */
    double product_loss, convolution_loss;
} all_tensor_cores[] = {
    {80, 80, true, 0.75, 0.55},
    {90, 109, true, 0.75, 0.55},
    /* The same chips are sold with TF32 at the rate of fp32, and at twice that. */
    {70, INT_MAX, false, 0.5, 0.35},
};

static struct tensor_cores tensor_cores_of(const struct gpu *gpu)
{
    for (size_t i = 0; i < COUNT_OF(all_tensor_cores) && !strstr(gpu->name, "GTX"); i++)
        if (gpu_version(gpu) >= all_tensor_cores[i].first &&
            gpu_version(gpu) <= all_tensor_cores[i].last)
            return all_tensor_cores[i];
    return (struct tensor_cores){0};
}

/* Where TF32 is on already, the kernels that remain are for shapes that tensor cores do not suit.
 */
static double loss_in(const struct roles_case *roles, enum kernel_role role, const struct gpu *gpu)
{
    if (role == ROLE_FP32_CONVOLUTION && roles->ns[ROLE_TENSOR_CONVOLUTION] <= 0)
        return tensor_cores_of(gpu).convolution_loss;
    if (role == ROLE_FP32_PRODUCT && roles->ns[ROLE_TF32_PRODUCT] <= 0)
        return tensor_cores_of(gpu).product_loss;
    return 0;
}

#define JAX_SWITCH [JAX] = "jax.config.update(\"jax_default_matmul_precision\", \"tensorfloat32\")"
#define TENSORFLOW_SWITCH \
    [TENSORFLOW] = "tf.config.experimental.enable_tensor_float_32_execution(True)"

static const struct advice for_products = {
    {"cublasSetMathMode with CUBLAS_TF32_TENSOR_OP_MATH",
     [PYTORCH] = "torch.set_float32_matmul_precision(\"high\")", [CUPY] = "CUPY_TF32=1", JAX_SWITCH,
     TENSORFLOW_SWITCH}};
static const struct advice for_convolutions = {
    {"a cuDNN engine that has CUDNN_NUMERICAL_NOTE_TENSOR_CORE",
     [PYTORCH] = "torch.backends.cudnn.allow_tf32 = True", JAX_SWITCH, TENSORFLOW_SWITCH}};

static enum severity check(const struct roles_case *roles, struct wording *say)
{
    const struct configuration *example = roles->example->configuration;
    const struct gpu *gpu = example->key.kernel->key.gpu;
    bool is_convolution = roles->role == ROLE_FP32_CONVOLUTION;
    double ns = 0;
    for (enum kernel_role role = 0; role < KERNEL_ROLES; role++)
        ns += loss_in(roles, role, gpu) > 0 ? roles->ns[role] : 0;
    text_addf(&say->facts, "fp32 %s run without tensor cores",
              is_convolution ? "convolutions" : "matrix products");
    text_addf(&say->cost, "such kernels take %d%% of the GPU's time (sampled)",
              percent((uint64_t)ns, (uint64_t)roles->run->gpu_ns));
    if (tensor_cores_of(gpu).has_fast_tf32)
        text_addf(&say->fix, "switch on TF32, with %s, or ",
                  advice_for(is_convolution ? &for_convolutions : &for_products, roles->run,
                             example->site));
    text_add(&say->fix, "use mixed precision; this changes rounding, so check your results");
    return SEVERITY_WARNING;
}

const struct rule tensor_cores_unused_rule = {
    .name = "tensor-cores-unused",
    .checks = {CHECK(roles, check, .loss = loss_in)},
    .needs_gain = true,
    .summary =
        "fp32 matrix products or convolutions hold much of the time, and run without tensor cores.",
    .finds = "This rule finds the kernels that cuBLAS and cuDNN use for fp32 data when TF32 is "
             "off. It knows them by their names, and the finding is at the line that first "
             "launched the costliest. Its gain is three quarters of the products' time and about "
             "half of the convolutions', as measured on Hopper, for GPUs whose TF32 is as fast "
             "(A100 and B200 too). On others it is a half and a third, for mixed precision, by "
             "their peak rates. It is a warning if that is at "
             "least the `gain` threshold (5%) of the time in which they run.",
    .why = "From Ampere on, tensor cores can multiply fp32 data in the TF32 format, several times "
           "as fast as the ordinary cores. PyTorch and cuBLAS leave that off for matrix products "
           "unless you ask for it. On GeForce and workstation cards, only 16-bit formats are much "
           "faster.",
    .fix = "In PyTorch, call `torch.set_float32_matmul_precision(\"high\")` once, and leave "
           "`torch.backends.cudnn.allow_tf32` on. In C++, call `cublasSetMathMode` with "
           "`CUBLAS_TF32_TENSOR_OP_MATH`. Mixed precision, as with `torch.autocast`, is faster "
           "still.\n"
           "Either changes rounding: TF32 keeps 10 bits of each input's mantissa, where fp32 has "
           "23. Neural networks seldom mind, but solvers may. If you need full precision, suppress "
           "the finding.",
    .quiet =
        "The rule stays quiet about products of a matrix and a vector, which are bound by memory, "
        "about fp64 and complex data, and about your own kernels. It also stays quiet about "
        "products or convolutions in a program whose other ones do use tensor cores, and while the "
        "GPU "
        "has time to spare. Kernels whose names it does not know get no finding.",
    .example_glob = "solver.py",
};
