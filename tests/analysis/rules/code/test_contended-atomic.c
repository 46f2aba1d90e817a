#include "tests/support/harness.h"
#include "tests/support/ptx_cases.h"

#define RULE_UNDER_TEST "contended-atomic"

Test(contended_atomic, warns_where_the_assembler_does_not_combine_the_lanes)
{
    CODE_WARNS("the atomic at accesses.cu:110 has the whole grid update one address, 256 times",
               "float_total", {256});
    CODE_WARNS("cub::BlockReduce", "long_total", {256});
    CODE_QUIET("combined_totals", {256});
}

Test(contended_atomic, other_addresses_few_lanes_and_data_stay_quiet)
{
    CODE_QUIET("spread_totals", {256});
}

Test(contended_atomic, an_index_that_the_grid_does_not_have_spreads_nothing)
{
    CODE_WARNS("256 times", "spread_totals", .arguments.grid = {1000, 1, 1});
}
