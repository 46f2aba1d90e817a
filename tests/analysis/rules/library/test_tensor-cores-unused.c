#include "tests/support/live.h"

#define RULE "tensor-cores-unused"
#define FP32 "sm80_xmma_gemm_f32f32_f32f32_f32_tn_n_tilesize128x128x8_stage3"
#define FP32_CONVOLUTION "sm80_xmma_fprop_implicit_gemm_f32f32_f32f32_f32_nchwkcrs_nchw"
#define FROM_TORCH .library = "libcublasLt.so.13", .caller = "libtorch_cuda.so"

static void train(const char *forward, const char *other, double host_ms)
{
    live_start(NULL);
    TIMES (100) {
        LAUNCH_OF(forward, FROM_TORCH, .python_file = "train.py", .line = 38, .us = 3000);
        LAUNCH_OF(other, FROM_TORCH, .line = 1, .us = 7000);
        live_work(host_ms);
    }
    live_exit();
}

Test(tensor_cores_unused, is_one_finding_at_the_forward_line_in_pytorchs_words)
{
    train(FP32, "sm80_xmma_gemm_f32f32_f32f32_f32_nt_n_tilesize256x128x8", 10);
    assert_logged("warning: tensor-cores-unused: at train.py:38\n", 1);
    assert_logged("torch.set_float32_matmul_precision(\"high\")", 1);
    assert_logged("changes rounding", 1);
    assert_about(live_gain_ms(RULE), 750);
}

Test(tensor_cores_unused, convolutions_have_their_own_switch)
{
    train(FP32_CONVOLUTION, "other", 10);
    assert_logged("torch.backends.cudnn.allow_tf32", 1);
}

Test(tensor_cores_unused, not_if_other_convolutions_show_that_tf32_is_on)
{
    train(FP32_CONVOLUTION, "sm90_xmma_fprop_implicit_gemm_f32f32_tf32f32_f32_nhwckrsc", 10);
    assert_live(RULE, "none");
}

Test(tensor_cores_unused, not_while_the_host_is_slower)
{
    train(FP32, "other", 15);
    assert_live(RULE, "none");
}

Test(tensor_cores_unused, not_for_a_kernel_that_the_user_has_built)
{
    live_start(NULL);
    EVERY (1, 500)
        LAUNCH_OF("cutlass_80_simt_sgemm_128x128_8x4_nn_align1", .us = 1000);
    live_exit();
    assert_live(RULE, "none");
}

Test(tensor_cores_unused, one_product_after_a_long_start_up_is_a_note)
{
    live_start(NULL);
    LAUNCH_OF("fill", .us = 10, .line = 1);
    live_work(2000);
    LAUNCH_OF(FP32, FROM_TORCH, .line = 2, .us = 8000);
    WAIT_OF(EVENT_DEVICE_SYNC);
    live_exit();
    assert_live(RULE, "note");
}

Test(tensor_cores_unused, not_if_other_products_show_that_tf32_is_on)
{
    train("ampere_sgemm_128x64_nn", "nvjet_sm90_sss_tf32_128x256_32x4_2x1_v_bz_TNT", 10);
    assert_live(RULE, "none");
}

static void multiply(struct live_launch launch)
{
    EVERY (1, 1000)
        live_launch(launch);
    live_exit();
}

Test(tensor_cores_unused, a_product_that_cudnn_makes_has_cudnns_switch_which_is_not_deprecated)
{
    live_start(NULL);
    multiply((struct live_launch){FP32, .library = "libcudnn_engines_precompiled.so.9", .line = 1,
                                  .us = 1000});
    assert_logged("CUDNN_NUMERICAL_NOTE_TENSOR_CORE", 1);
    assert_logged("cudnnSetConvolutionMathType", 0);
}

Test(tensor_cores_unused, a_gpu_with_slow_tf32_is_promised_less_and_not_told_to_use_it)
{
    live_start(NULL);
    live_gpu(0)->major = 8;
    live_gpu(0)->minor = 9;
    multiply((struct live_launch){FP32, FROM_TORCH, .line = 1, .us = 1000});
    assert_logged("fix: use mixed precision", 1);
    assert_about(live_gain_ms(RULE), 500);
}

Test(tensor_cores_unused, not_on_a_gpu_that_has_none)
{
    live_start(NULL);
    live_gpu(0)->major = 6;
    multiply((struct live_launch){FP32, FROM_TORCH, .line = 1, .us = 1000});
    assert_live(RULE, "none");
}
