#include "tests/support/models.h"

#define RULE "slow-attention"
#define MATH "@aten::scaled_dot_product_attention @aten::_scaled_dot_product_attention_math "
#define EAGER IN_MODEL "5 /env/site-packages/transformers/models/gpt2/modeling_gpt2.py:attend:"

struct places {
    const char *scores, *between, *values;
};

static const struct places by_hand = {IN_MODEL "10 @aten::matmul @aten::bmm",
                                      IN_MODEL "11 @aten::softmax",
                                      IN_MODEL "12 @aten::matmul @aten::bmm"};

static void attend(struct places at, uint32_t queries, uint32_t keys, uint8_t format)
{
    live_start(NULL);
    IN_STEPS (100) {
        LAUNCH_OF("qk", FROM_CUBLAS, .us = 1000, .stack = at.scores,
                  .shape = {keys, queries, 64, 96, 0, format, 16, 16});
        LAUNCH_OF("between", FROM_TORCH, .us = 2000, .stack = at.between);
        LAUNCH_OF("pv", FROM_CUBLAS, .us = 1000, .stack = at.values,
                  .shape = {64, queries, keys, 96, 0, format, 16, 16});
        LAUNCH_OF("rest", FROM_TORCH, .us = 4000, .stack = IN_MODEL "13 @aten::layer_norm");
    }
    live_exit();
}

Test(slow_attention, by_hand_gains_its_own_kernels_less_the_products)
{
    attend(by_hand, 2048, 2048, IN_BF16);
    assert_logged("warning: slow-attention: at model.py:1", 1);
    assert_logged("96 of 2048 x 2048 in bf16", 1);
    assert_logged("fix: call torch.nn.functional.scaled_dot_product_attention", 1);
    assert_about(live_gain_ms(RULE), 100 * 4 * 0.9);
}

/* In a short run, the only stack of some kernel may be from the warm-up. */
Test(slow_attention, is_one_finding_wherever_its_function_is_called_from)
{
    attend((struct places){"train.py:main:8 model.py:attend:10 @aten::bmm",
                           "train.py:main:5 model.py:attend:11 @aten::softmax",
                           "train.py:main:8 model.py:attend:12 @aten::bmm"},
           2048, 2048, IN_BF16);
    assert_logged("warning: slow-attention", 1);
    assert_about(live_gain_ms(RULE), 100 * 4 * 0.9);
}

Test(slow_attention, in_transformers_the_fix_is_its_option)
{
    attend((struct places){EAGER "1 @aten::bmm", EAGER "2 @aten::softmax", EAGER "3 @aten::bmm"},
           1024, 1024, IN_BF16);
    assert_logged("slow-attention: at model.py:5", 1);
    assert_logged("attn_implementation=\"sdpa\"", 1);
}

Test(slow_attention, the_math_path_is_named)
{
    attend((struct places){IN_MODEL "10 " MATH "@aten::matmul @aten::bmm",
                           IN_MODEL "10 " MATH "@aten::_safe_softmax",
                           IN_MODEL "10 " MATH "@aten::matmul @aten::bmm"},
           1024, 1024, IN_FP32);
    assert_logged("takes its math path", 1);
    assert_live(RULE, "warning");
}

Test(slow_attention, a_math_path_that_casts_its_inputs_would_be_fused_in_16_bits)
{
    live_start(NULL);
    IN_STEPS (100) {
        LAUNCH_OF("cast", FROM_TORCH, .us = 100,
                  .stack = IN_MODEL "10 " MATH "@aten::to @aten::_to_copy");
        LAUNCH_OF("qk", FROM_CUBLAS, .us = 1500, .stack = IN_MODEL "10 " MATH "@aten::bmm",
                  .shape = {2048, 2048, 64, 96, 0, IN_FP32, 32, 32});
        LAUNCH_OF("softmax", FROM_TORCH, .us = 1900, .stack = IN_MODEL "10 " MATH "@aten::softmax");
        LAUNCH_OF("pv", FROM_CUBLAS, .us = 1500, .stack = IN_MODEL "10 " MATH "@aten::bmm",
                  .shape = {64, 2048, 2048, 96, 0, IN_FP32, 32, 32});
    }
    live_exit();
    assert_about(live_gain_ms(RULE), 100 * 5 * 0.9);
}

Test(slow_attention, not_for_two_products_with_no_softmax)
{
    attend((struct places){by_hand.scores, IN_MODEL "11 @aten::relu", by_hand.values}, 2048, 2048,
           IN_BF16);
    assert_live(RULE, "none");
}

Test(slow_attention, not_for_one_token_at_a_time)
{
    attend(by_hand, 1, 2048, IN_BF16);
    assert_live(RULE, "none");
}

Test(slow_attention, not_in_fp64_which_no_fused_kernel_takes)
{
    attend(by_hand, 2048, 2048, IN_FP64);
    assert_live(RULE, "none");
}
