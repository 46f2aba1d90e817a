#include "tests/support/models.h"

#define RULE "misaligned-matmul"

/* At the peak rate, the product takes 0.59 ms. Its two gradients have the same sizes. */
static void train(uint32_t words, uint32_t odd, uint8_t format, double us)
{
    live_start(NULL);
    IN_STEPS (60) {
        LAUNCH_OF("gemm_nt", FROM_CUBLAS, .us = us, .stack = IN_MODEL "41 @aten::linear @aten::mm",
                  .shape = {words, 8192, 768, 1, odd, format, 16, 16});
        LAUNCH_OF("loss", FROM_TORCH, .us = 2000, .stack = IN_MODEL "42 @aten::log_softmax");
        LAUNCH_OF("gemm_nn", FROM_CUBLAS, .us = us, .stack = IN_BACKWARD_PASS " @MmBackward0",
                  .shape = {768, 8192, words, 1, odd, format, 16, 16});
        LAUNCH_OF("gemm_tn", FROM_CUBLAS, .us = us, .stack = IN_BACKWARD_PASS " @MmBackward0",
                  .shape = {768, words, 8192, 1, odd, format, 16, 16});
    }
    live_exit();
}

Test(misaligned_matmul, a_layer_and_its_gradients_are_one_finding_at_the_forward_line)
{
    train(50257, 50257, IN_BF16, 5000);
    assert_logged("warning: misaligned-matmul: at model.py:41", 1);
    assert_logged("pad 50257 to 50304", 1);
    assert_logged("8192 x 50257 x 768 in bf16", 1);
    assert_about(live_gain_ms(RULE), 60 * 3 * (5 - 0.59 / 0.6));
}

/* The GPU has time to spare among the short launches, but the host waits for all of the product. */
Test(misaligned_matmul, gains_in_full_if_it_is_what_the_host_waits_for)
{
    live_start(NULL);
    IN_STEPS (60) {
        for (int i = 0; i < 400; i++, live_work(0.05))
            LAUNCH_OF("short", FROM_TORCH, .us = 30, .stack = IN_MODEL "40 @aten::layer_norm");
        LAUNCH_OF("gemm_nt", FROM_CUBLAS, .us = 8000,
                  .stack = IN_MODEL "41 @aten::linear @aten::mm",
                  .shape = {50257, 8192, 768, 1, 50257, IN_BF16, 16, 16});
    }
    live_exit();
    assert_about(live_gain_ms(RULE), 60 * (8 - 0.59 / 0.6));
}

Test(misaligned_matmul, not_if_the_sizes_are_aligned)
{
    train(50304, 0, IN_BF16, 5000);
    assert_live(RULE, "none");
}

Test(misaligned_matmul, not_if_the_product_is_fast_all_the_same)
{
    train(50257, 50257, IN_BF16, 1500);
    assert_live(RULE, "none");
}

Test(misaligned_matmul, not_without_tensor_cores)
{
    train(50257, 50257, IN_FP32, 50000);
    assert_live(RULE, "none");
}

Test(misaligned_matmul, a_stride_that_is_no_size_is_called_a_stride)
{
    train(50304, 50305, IN_BF16, 5000);
    assert_logged("a stride of 50368 in place of 50305", 1);
}

Test(misaligned_matmul, not_for_a_size_that_padding_would_multiply)
{
    train(10, 10, IN_BF16, 5000);
    assert_live(RULE, "none");
}

Test(misaligned_matmul, all_kernels_of_one_call_count_as_its_time)
{
    live_start(NULL);
    IN_STEPS (100) {
        LAUNCH_OF("split", FROM_CUBLAS, .us = 1500, .stack = IN_MODEL "41 @aten::mm",
                  .shape = BF16(50257, 8192, 768, 1, 50257), .is_followed = true);
        LAUNCH_OF("sum", FROM_CUBLAS, .us = 1500, .stack = IN_MODEL "41 @aten::mm",
                  .continues_product = true);
    }
    live_exit();
    assert_logged("runs at 211 of 1071 TFLOP/s", 1);
    assert_number(live_report(), "products.0.calls", 100);
}

/* As under the Trainer, which waits for each step's loss and then needs a moment to go on. */
Test(misaligned_matmul, idle_time_after_a_wait_does_not_lessen_the_gain)
{
    live_start(NULL);
    TIMES (100) {
        LAUNCH_OF("gemm", FROM_CUBLAS, .us = 10000, .stack = IN_MODEL "41 @aten::mm",
                  .shape = BF16(50257, 8192, 768, 1, 50257));
        LAUNCH_OF("rest", FROM_TORCH, .us = 30000);
        live_work(30);
        WAIT_OF(EVENT_STREAM_SYNC);
        live_work(7);
    }
    live_exit();
    assert_about(live_gain_ms(RULE), 100 * (10 - 0.59 / 0.6));
}

/* As a job that waits for its data or its turn, with its model already on the GPU. */
Test(misaligned_matmul, is_a_warning_after_a_long_sleep_too)
{
    live_start(NULL);
    LAUNCH_OF("fill", .us = 10);
    live_pass(200e3);
    IN_STEPS (200) {
        LAUNCH_OF("gemm_nt", FROM_CUBLAS, .us = 5000, .stack = IN_MODEL "41 @aten::mm",
                  .shape = BF16(50257, 8192, 768, 1, 50257));
        LAUNCH_OF("loss", FROM_TORCH, .us = 20000, .stack = IN_MODEL "42 @aten::log_softmax");
    }
    live_exit();
    assert_live(RULE, "warning");
}
