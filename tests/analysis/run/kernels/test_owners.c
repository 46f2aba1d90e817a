#include "analysis/base/text.h"
#include "analysis/run/kernels/owners.h"
#include "tests/support/harness.h"

Test(owners, by_library_and_by_name)
{
    cr_assert_str_eq(owner_of("k", "/opt/lib/libcublasLt.so.13"), "cuBLAS");
    cr_assert_str_eq(owner_of("_ZN2at6native4fillEv", "/x/extension.so"), "PyTorch");
    cr_assert_str_eq(owner_of("_ZN7cutlass6KernelI1xEEv", "/x/libtorch_cuda.so"), "CUTLASS");
    cr_assert_null(owner_of("add_kernel", "/libcublas/my_extension.so"));
}

static const char *or_user(const char *owner)
{
    return owner ? owner : "the user";
}

Test(owners, a_vendors_word_in_a_name_hides_no_kernel)
{
    for (const char *const *symbol =
             LIST("faster_than_cublas", "_Z5scaleP13cublasContext8MyParams", "cudnn_free_conv",
                  "_Z4convI15cudnnDataType_tEvPf", "flash_fwd_kernel", "_Z12my_flash_bwdPf",
                  "_Z11MyFlashAttnPf", "turing_pattern", "ampere_law", "volta_stencil",
                  "cutlass_style_gemm", "my_xmma_test", "wrap_ncclKernel", "triton_per_token_quant",
                  "triton_red_black", "_ZN4mine3cub4scanEv", "_ZN5vllm24copyEv", "_Z4vllm2ab",
                  "_Z4stepN6thrust7complexIfEE", "_ZN", "_Z99999999999999999999x", "");
         *symbol; symbol++)
        cr_expect_null(owner_of(*symbol, "/x/app"), "%s", *symbol);
}

Test(owners, nor_does_one_in_the_name_of_a_library)
{
    for (const char *const *library =
             LIST("libcublas_wrapper.so", "libcudnn-tests.so", "libnppmine.so", "libnccl_bench.so",
                  "libtensorflow_my_op.so", "libtorch_cuda_ext.so", "libcurandom.so", "");
         *library; library++)
        cr_expect_null(owner_of("k", *library), "%s", *library);
}

Test(owners, knows_the_frameworks)
{
    static const char *const cases[][3] = {
        {"PyTorch", "triton_spl_fused_cumsum_0", ""},
        {"PyTorch", "triton_unk_fused_sort_1", ""},
        {"PyTorch", "triton_per_fused_sum_2", ""},
        {"PyTorch", "triton_red__3", ""},
        {"PyTorch", "triton_", ""},
        {"vLLM", "_ZN4vllm15rms_norm_kernelIfEEvPT_", ""},
        {"FlashInfer", "_ZN10flashinfer4norm13RMSNormKernelILj8EfEEvPT0_", ""},
        {"FlashAttention", "_ZN5flash16flash_fwd_kernelIiEEvNS_16Flash_fwd_paramsE", ""},
        {"NCCL", "_Z32ncclDevKernel_AllReduce_Sum_f32_24ncclDevKernelArgsStorage", ""},
        {"cuBLAS", "ampere_sgemm_128x64_nn", ""},
        {"cuBLAS", "_Z13gemv2T_kernelI16cublasGemvParamsIfEEvT_", ""},
        {"CUB", "_ZN3cub17CUB_300001_SM_900L11EmptyKernelIvEEvv", ""},
        {"cuDNN", "k", "/x/libcudnn_engines_precompiled.so.9"},
        {"cuBLAS", "k", "/x/torch.libs/libcublas-1a2b3c4d.so.12"},
        {"NPP", "k", "libnppig.so.13"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_expect_str_eq(or_user(owner_of(cases[i][1], cases[i][2])), cases[i][0], "%s%s",
                         cases[i][1], cases[i][2]);
}

/* As when cuBLAS and cuDNN are linked into PyTorch, so that only their names can tell. */
Test(owners, every_kernel_of_a_real_model_has_its_owner)
{
    FILE *file = popen("gzip -dc tests/data/reports/resnet50.json.gz", "r"); // NOLINT(cert-env33-c)
    json_t *kernels = at(json_loadf(file, 0, NULL), "kernels");
    pclose(file);
    cr_assert_eq(json_array_size(kernels), 80);
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        const char *symbol = string_at(json_array_get(kernels, i), "symbol");
        const char *owner = or_user(owner_of(symbol, "/x/libtorch_cuda.so"));
        const char *recorded = string_at(json_array_get(kernels, i), "owner");
        cr_expect_str_eq(owner, strstr(symbol, "_ZN7cutlass") ? "CUTLASS" : recorded, "%s", symbol);
    }
}

#define CUB_KERNEL "_ZN3cub6detail4scanEv"

Test(owners, a_build_belongs_to_whoever_compiled_it)
{
    cr_expect_null(builder_of(CUB_KERNEL, "/x/app"));
    cr_expect_null(builder_of("_ZN2at6native4fillEv", "/x/site-packages/mine/_C.so"));
    cr_expect_str_eq(or_user(builder_of(CUB_KERNEL, "/x/libtorch_cuda.so")), "PyTorch");
    cr_expect_not_null(builder_of(CUB_KERNEL, "/x/site-packages/cupy/cuda/cub.so"));
    cr_expect_not_null(builder_of("_ZN4vllm4copyEv", "/x/dist-packages/vllm/_C.abi3.so"));
    cr_expect_str_eq(or_user(builder_of("ampere_sgemm_128x64_nn", "/x/app")), "cuBLAS");
}

static struct outcome launch_from(const char *symbol, const char *sample)
{
    struct text load = {0};
    text_addf(&load, "kernel name=%s code=%s/%s", symbol, built("samples"), sample);
    return HOST("init", load.data, "launch");
}

Test(owners, the_users_flags_on_a_header_library_are_a_warning)
{
    struct outcome o = launch_from(CUB_KERNEL, "sample.debug.fatbin");
    assert_severity(o, "debug-build", "warning");
    cr_assert_str_eq(string_at(o.report, "kernels.0.owner"), "CUB");
    o = launch_from("_ZN6thrust6kernelEv", "sample.old.fatbin");
    assert_severity(o, "ptx-jit", "warning");
    o = launch_from("ampere_sgemm_128x64_nn", "sample.old.fatbin");
    assert_severity(o, "ptx-jit", "note");
}

Test(owners, the_roles_of_the_kernels_of_real_runs)
{
    static const char *const names[KERNEL_ROLES] = {
        [ROLE_UNKNOWN] = "other",
        [ROLE_FP32_PRODUCT] = "fp32-product",
        [ROLE_TF32_PRODUCT] = "tf32-product",
        [ROLE_FP32_CONVOLUTION] = "fp32-convolution",
        [ROLE_TENSOR_CONVOLUTION] = "tensor-convolution",
        [ROLE_CHANGE_OF_LAYOUT] = "layout",
        [ROLE_OPTIMISER] = "optimiser",
        [ROLE_ELEMENTWISE] = "elementwise",
    };
    FILE *file = fopen("tests/data/kernel-roles.tsv", "r");
    int counts[KERNEL_ROLES] = {0};
    char role[32];
    char symbol[512];
    cr_assert(file && fscanf(file, "#%*[^\n]") == 0);
    while (fscanf(file, "%31s %511s", role, symbol) == 2) {
        cr_expect_str_eq(names[role_of_kernel(symbol)], role, "%s", symbol);
        counts[role_of_kernel(symbol)]++;
    }
    for (int i = 0; i < KERNEL_ROLES; i++)
        cr_expect_gt(counts[i], 0, "%s", names[i]);
    (void)fclose(file);
}
