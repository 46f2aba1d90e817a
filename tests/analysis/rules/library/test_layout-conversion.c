#include "tests/support/live.h"

#define RULE "layout-conversion"
#define IN_CUDNN                                                                  \
    .library = "libcudnn_engines_precompiled.so.9", .caller = "libtorch_cuda.so", \
    .python_file = "a.py", .line = 4

static void convolve(const char *kernel, double converting_us)
{
    live_start(NULL);
    EVERY (1, 1000) {
        LAUNCH_OF("nchwToNhwcKernel", IN_CUDNN, .us = converting_us / 2);
        LAUNCH_OF(kernel, IN_CUDNN, .us = 1000 - converting_us);
        LAUNCH_OF("nhwcToNchwKernel", IN_CUDNN, .us = converting_us / 2);
    }
    live_exit();
}

Test(layout_conversion, gains_the_time_of_both_conversions)
{
    convolve("sm90_xmma_fprop_implicit_gemm_bf16bf16_bf16f32_f32_nhwckrsc_nhwc", 500);
    assert_logged("warning: layout-conversion: at a.py:4\n", 1);
    assert_logged("torch.channels_last) for 2-D", 1);
    assert_logged("torch.channels_last_3d for 3-D", 1);
    assert_about(live_gain_ms(RULE), 500);
}

Test(layout_conversion, a_small_share_is_a_note)
{
    convolve("sm90_xmma_fprop_implicit_gemm_bf16bf16_bf16f32_f32_nhwckrsc_nhwc", 30);
    assert_live(RULE, "note");
}

Test(layout_conversion, kernels_without_tensor_cores_do_not_want_channels_last)
{
    convolve("sm80_xmma_fprop_implicit_gemm_f32f32_f32f32_f32_nchwkcrs_nchw", 200);
    assert_live(RULE, "none");
    assert_live("tensor-cores-unused", "warning");
}
