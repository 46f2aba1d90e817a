#include "tests/support/harness.h"
#include "tests/support/ptx_cases.h"

#define RULE_UNDER_TEST "double-in-float"

Test(double_in_float, warns_of_a_constant_in_a_loop)
{
    CODE_WARNS("the expression at accesses.cu:142", "double_loop", .arguments = ARGUMENT(1, 100));
    CODE_WARNS("0.5f for 0.5", "double_loop", {256});
}

Test(double_in_float, one_use_matters_only_on_a_gpu_with_slow_doubles)
{
    CODE_NOTES("sm_90", "double_once", .gpu = 90);
    CODE_WARNS("sm_89", "double_once", .gpu = 89);
}

Test(double_in_float, doubles_that_are_meant_stay_quiet)
{
    CODE_QUIET("doubles_on_purpose", .gpu = 89);
}
