#include "tests/support/models.h"

#define RULE "debug-mode"

static void train(const char *check)
{
    live_start(NULL);
    IN_STEPS (100) {
        LAUNCH_OF(GEMM, FROM_CUBLAS, .us = 3000, .stack = IN_BACKWARD_PASS " @MmBackward0");
        LAUNCH_OF(ELEMENTWISE("2Ne"), FROM_TORCH, .us = 1000, .stack = check);
    }
    live_exit();
}

Test(debug_mode, a_search_for_nans_by_the_autograd_engine_is_anomaly_detection)
{
    train(IN_BACKWARD_PASS " @aten::isnan @aten::ne");
    assert_logged("warning: debug-mode: at train.py:71", 1);
    cr_assert_str_eq(string_at(live_finding(RULE), "cause"), "anomaly-detection");
    assert_about(live_gain_ms(RULE), 100);
}

Test(debug_mode, is_a_note_while_the_host_sets_the_pace)
{
    live_start(NULL);
    TIMES (100) {
        LAUNCH_OF(GEMM, FROM_CUBLAS, .us = 3000, .stack = IN_BACKWARD_PASS " @MmBackward0");
        LAUNCH_OF("ne", FROM_TORCH, .us = 1000, .stack = IN_BACKWARD_PASS " @aten::isnan");
        live_work(10);
    }
    live_exit();
    assert_live(RULE, "note");
}

Test(debug_mode, not_for_a_search_that_the_program_makes)
{
    train(IN_MODEL "30 @aten::isnan @aten::ne");
    assert_live(RULE, "none");
}

Test(debug_mode, not_for_a_search_inside_a_gradient)
{
    train(IN_BACKWARD_PASS " @MaxBackward1 @aten::isnan");
    assert_live(RULE, "none");
}

Test(debug_mode, transformers_has_a_switch_of_its_own)
{
    train(IN_MODEL
          "30 /env/site-packages/transformers/debug_utils.py:detect_overflow:3 @aten::isinf");
    cr_assert_str_eq(string_at(live_finding(RULE), "cause"), "underflow-overflow");
}

/* In each step, one line leaves the GPU idle for so long in tracebacks and in its own code. */
static void keep_tracebacks(double ms, double own_ms)
{
    live_start(NULL);
    TIMES (100) {
        LAUNCH_OF(GEMM, FROM_CUBLAS, .us = 3000, .stack = IN_BACKWARD_PASS " @MmBackward0");
        LAUNCH_OF("ne", FROM_TORCH, .us = 1000, .stack = IN_BACKWARD_PASS " @aten::isnan");
        live_pass_at(4 + ms, IN_MODEL "9 " TORCH "fx/traceback.py:format_stack:421");
        live_pass_at(own_ms, IN_MODEL "9");
    }
    live_exit();
}

Test(debug_mode, takes_the_idle_time_in_which_the_forward_pass_keeps_tracebacks)
{
    keep_tracebacks(20, 0);
    assert_live(RULE, "warning");
    assert_about(live_gain_ms(RULE), 2000);
    assert_live("gpu-starved", "none");
}

Test(debug_mode, a_pause_that_is_mostly_tracebacks_gets_no_second_warning)
{
    keep_tracebacks(20, 6);
    assert_about(live_gain_ms(RULE), 2000);
    assert_live("gpu-starved", "none");
    keep_tracebacks(10, 30);
    assert_about(live_gain_ms("gpu-starved"), 3000);
    assert_logged("format_stack", 0);
}
