#include "analysis/run/stacks/operators.h"
#include "tests/support/harness.h"

Test(operators, are_named_as_pytorchs_profiler_names_them)
{
    const char *const cases[][2] = {
        {"_ZN2at4_ops6linear4callERKNS_6TensorES4_", "aten::linear"},
        {"_ZN2at4_ops10mul_Tensor10redispatchEN3c1014DispatchKeySetE", "aten::mul"},
        {"_ZN2at4_ops11add__Tensor4callERNS_6TensorE", "aten::add_"},
        {"_ZN2at4_ops11softmax_int4callERKNS_6TensorE", "aten::softmax"},
        {"_ZN2at4_ops17pow_Tensor_Scalar4callERKNS_6TensorE", "aten::pow"},
        {"_ZN2at4_ops17native_layer_norm4callERKNS_6TensorE", "aten::native_layer_norm"},
        {"_ZN5torch8autograd9generated14AddmmBackward05applyEOSt6vectorE", "AddmmBackward0"},
        {"_ZN5torch8autograd14AccumulateGrad5applyEOSt6vectorE", "AccumulateGrad"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char name[64];
        struct text text = TEXT_IN(name);
        cr_assert(is_in_operators_scope(cases[i][0]), "%s", cases[i][0]);
        cr_assert(is_operator_symbol(cases[i][0]), "%s", cases[i][0]);
        add_operator_name(&text, cases[i][0]);
        cr_assert_str_eq(name, cases[i][1]);
    }
}

Test(operators, other_symbols_and_broken_ones_are_none)
{
    const char *const others[] = {"",
                                  "main",
                                  "_ZN2at4_ops",
                                  "_ZN2at4_ops99mul4callE",
                                  "_ZN2at4_ops3mul6schemaE",
                                  "_ZN2at6native3mul4callE",
                                  "_ZN5torch8autograd6Engine7executeE"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        cr_assert_not(is_operator_symbol(others[i]), "%s", others[i]);
}

Test(operators, a_node_is_of_its_forward_operators_family)
{
    cr_assert_eq(family_of_operator("NllLossBackward0"),
                 family_of_operator("aten::nll_loss_forward"));
    cr_assert_eq(family_of_operator("LogSoftmaxBackward0"),
                 family_of_operator("aten::_log_softmax"));
    cr_assert_neq(family_of_operator("MmBackward0"), family_of_operator("aten::bmm"));
}
