/* What a report keeps of a launch's arguments. The fake's kernel takes a pointer, an int and one
 * more pointer. */
#include "tests/support/harness.h"

#define EXAMPLES "kernels.0.configurations.0.examples"

Test(parameters, small_integers_are_kept_and_pointers_are_not)
{
    struct outcome o = UNDER_SHIM("init", "kernel arguments=3", "pass index=-7 n=3");
    cr_assert_eq(json_array_size(at(o.report, EXAMPLES)), 1);
    cr_assert_eq(json_array_size(at(o.report, EXAMPLES ".0.arguments")), 1);
    assert_number(o.report, EXAMPLES ".0.arguments.0.index", 1);
    assert_number(o.report, EXAMPLES ".0.arguments.0.value", -7);
    assert_number(o.report, EXAMPLES ".0.grid.0", 8448);
    cr_assert_eq(CLI("report", o.folder).status, 0);
}

Test(parameters, the_bits_of_a_float_are_not_kept)
{
    struct outcome o = UNDER_SHIM("init", "kernel arguments=3", "pass index=1065353216");
    cr_assert_eq(json_array_size(at(o.report, EXAMPLES)), 1);
    cr_assert_eq(json_array_size(at(o.report, EXAMPLES ".0.arguments")), 0);
}

Test(parameters, a_later_change_is_seen_even_without_timing)
{
    struct outcome o =
        run((struct setup){.arguments = LIST("init", "kernel arguments=3", "pass index=1 n=1000",
                                             "pass index=8 n=40000"),
                           .variables = LIST("WARPLINT_TIMING=0")});
    assert_number(o.report, EXAMPLES ".0.arguments.0.value", 1);
    assert_number(o.report, EXAMPLES ".1.arguments.0.value", 8);
}

Test(parameters, a_librarys_kernel_keeps_none)
{
    struct outcome o =
        UNDER_SHIM("init", "kernel name=_ZN2at6native4fillEv arguments=3", "pass index=5");
    cr_assert_str_eq(string_at(o.report, "kernels.0.owner"), "PyTorch");
    cr_assert_null(at(o.report, EXAMPLES));
}
