#include "tests/support/models.h"

#define RULE "slow-operator"
#define IDLING                                                                 \
    {                                                                          \
        [COUNTER_ACTIVE] = 1, [COUNTER_SMS_BUSY] = 0.13, [COUNTER_DRAM] = 0.02 \
    }

static void train(struct live_launch slow, double rest_us, struct counters counters)
{
    live_start(NULL);
    counters.covered_ns = SECOND;
    IN_STEPS (200) {
        live_launch(slow);
        LAUNCH_OF(GEMM, FROM_CUBLAS, .us = rest_us, .stack = IN_MODEL "9 @aten::mm");
        live_counters(counters);
    }
    live_exit();
}

static const struct live_launch scan = {"scan", FROM_TORCH, .us = 9000,
                                        .stack = IN_MODEL "88 @aten::cumsum"};

Test(slow_operator, is_named_with_its_line_and_the_sms_that_it_uses)
{
    train(scan, 1000, (struct counters){.means = IDLING});
    assert_logged("warning: slow-operator: at model.py:88", 1);
    assert_logged("aten::cumsum is far from every limit", 1);
    assert_logged("15% of the SMs", 1);
    assert_logged("more independent work", 1);
}

Test(slow_operator, has_a_fix_only_where_one_is_known)
{
    struct counters full = {.means = {[COUNTER_ACTIVE] = 1, [COUNTER_SMS_BUSY] = 0.99}};
    train(scan, 1000, full);
    assert_logged("fix: none is known", 1);
    assert_about(live_gain_ms(RULE), 200 * 9 * 0.5);
    train((struct live_launch){"index", FROM_TORCH, .us = 9000,
                               .stack = IN_BACKWARD_PASS " @IndexBackward0"},
          1000, full);
    assert_logged("torch.index_select", 1);
    assert_about(live_gain_ms(RULE), 200 * 9);
}

Test(slow_operator, not_near_any_limit)
{
    const enum counter limits[] = {COUNTER_DRAM, COUNTER_TENSOR_CORES, COUNTER_FP64, COUNTER_FP32};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        struct counters counters = {.means = IDLING};
        counters.means[limits[i]] = 0.4;
        train(scan, 1000, counters);
        assert_live(RULE, "none");
    }
}

Test(slow_operator, not_without_counters)
{
    train(scan, 1000, (struct counters){0});
    assert_live(RULE, "none");
}

Test(slow_operator, not_for_the_users_own_kernel)
{
    train((struct live_launch){"scan", .us = 9000, .stack = IN_MODEL "88"}, 1000,
          (struct counters){.means = IDLING});
    assert_live(RULE, "none");
}
