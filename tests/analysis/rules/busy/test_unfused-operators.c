#include "tests/support/models.h"

#define RULE "unfused-operators"
#define GELU IN_MODEL "20 layers.py:gelu:7 "
#define NORM IN_MODEL "21 layers.py:norm:15 "

static void pass(const char *kernel, const char *stack, double us)
{
    LAUNCH_OF(kernel, FROM_TORCH, .us = us, .stack = stack);
}

static void multiply(double us)
{
    LAUNCH_OF(GEMM, FROM_CUBLAS, .us = us, .stack = IN_MODEL "19 @aten::mm");
}

static void train(double product_us)
{
    live_start(NULL);
    IN_STEPS (100) {
        multiply(product_us);
        pass(ELEMENTWISE("3Pow"), GELU "@aten::pow", 1000);
        pass(ELEMENTWISE("3Mul"), GELU "@aten::mul", 1000);
        pass(ELEMENTWISE("4Tanh"), GELU "@aten::tanh", 1000);
        multiply(product_us);
        pass(ELEMENTWISE("3Sub"), NORM "@aten::sub", 500);
        pass(ELEMENTWISE("3Div"), NORM "@aten::div", 500);
        pass(ELEMENTWISE("3Add"), NORM "@aten::add", 500);
    }
    live_exit();
}

Test(unfused_operators, only_the_heaviest_function_is_named_and_its_first_kernel_gains_nothing)
{
    train(1000);
    assert_logged("warning: unfused-operators", 1);
    assert_logged("unfused-operators: at layers.py:7", 1);
    assert_logged("torch.compile", 1);
    assert_about(live_gain_ms(RULE), 100 * 2 * 0.7);
}

Test(unfused_operators, are_no_warning_beside_much_longer_products)
{
    train(50000);
    cr_assert_str_neq(live_severity(RULE), "warning", "%s", live_log());
}

Test(unfused_operators, not_for_two_in_a_row)
{
    live_start(NULL);
    IN_STEPS (100) {
        multiply(1000);
        pass(ELEMENTWISE("3Add"), GELU "@aten::add", 3000);
        pass(ELEMENTWISE("4Relu"), GELU "@aten::relu", 3000);
    }
    live_exit();
    assert_live(RULE, "none");
}

#define ADAM "train.py:<module>:72 " TORCH "optim/adam.py:step:200 "
#define OVER_TENSORS(functor) "_ZN2at6native25multi_tensor_apply_kernelI" functor "EEvT_"

Test(unfused_operators, an_optimiser_is_told_to_be_fused)
{
    live_start(NULL);
    IN_STEPS (100) {
        multiply(3000);
        pass(OVER_TENSORS("4Lerp"), ADAM "@aten::_foreach_lerp_", 1000);
        pass(OVER_TENSORS("3Mul"), ADAM "@aten::_foreach_mul_", 1000);
        pass(OVER_TENSORS("4Sqrt"), ADAM "@aten::_foreach_sqrt", 1000);
    }
    live_exit();
    assert_logged("warning: unfused-operators: at train.py:72", 1);
    assert_logged("fused=True", 1);
}
