/* What comes and goes for weeks must not fill a table, and leave later work unanalysed. */
#include "analysis/run/kernels/catalog.h"
#include "tests/support/harness.h"

#define FRESH "FAKE_FRESH_HANDLES=1"

static json_t *kernel_named(const struct outcome *outcome, const char *name)
{
    json_t *kernel = element_with(outcome->report, "kernels", "name", name);
    cr_assert(kernel, "%s was not analysed", name);
    return kernel;
}

Test(churn, sizes_of_shared_memory_with_one_occupancy_share_a_row)
{
    struct outcome o = HOST("init", "kernel", "launch shared=% n=40000");
    json_t *rows = at(kernel_named(&o, "work"), "configurations");
    cr_assert_eq(gap_count(&o, "unanalysed-launches"), 0);
    /* Eight blocks fit at first, and five at 40,000 bytes. */
    cr_assert_eq(json_array_size(rows), EXACT_CONFIGURATIONS_A_KERNEL + 3);
    assert_number(rows, "0.blocks_per_sm", 5);
    cr_assert(json_is_true(at(rows, "0.dynamic_shared_varies")));
    cr_assert_null(at(rows, "18.dynamic_shared_varies"));
}

/* With a carve-out in the launch the driver gives no occupancy, and so no rows are shared. */
Test(churn, one_kernel_cannot_take_all_the_configurations)
{
    struct outcome o =
        HOST("init", "kernel", "ex carveout=50 shared=% n=33000", "kernel name=late", "launch");
    cr_assert_eq(gap_count(&o, "unanalysed-launches"), 33000 - MAX_CONFIGURATIONS_A_KERNEL);
    assert_number(kernel_named(&o, "late"), "launches", 1);
}

Test(churn, names_of_ranges_leave_room_for_those_of_kernels)
{
    struct outcome o = UNDER_SHIM("init", "register-range name=% n=100000",
                                  "kernel name=a_kernel_that_comes_late", "launch");
    assert_number(kernel_named(&o, "a_kernel_that_comes_late"), "launches", 1);
}

Test(churn, a_library_that_moves_keeps_its_call_sites)
{
    struct outcome o = HOST("init", "visit library=libsites.so call=two_lines n=10");
    cr_assert_eq(json_array_size(at(o.report, "findings")), 2);
    assert_number(o.report, "findings.0.count", 500);
}

Test(churn, modules_end_with_their_context)
{
    struct outcome o = HOST_WITH(FRESH, "init", "shell do echo .target sm_90 > code", "context c=1",
                                 "kernel file=code n=16384", "end-context c=1", "context c=1",
                                 "kernel file=code name=late", "launch");
    cr_assert(at(kernel_named(&o, "late"), "image"));
}

Test(churn, too_many_live_modules_are_a_gap)
{
    struct outcome o =
        HOST_WITH(FRESH, "init", "shell do echo .target sm_90 > code", "kernel file=code n=16390");
    cr_assert_eq(gap_count(&o, "untracked-code"), 6);
}

/* 8,192 graphs of 64 nodes fill the table. */
Test(churn, graphs_end_with_their_context)
{
    struct outcome o = HOST_WITH(FRESH, "init", "kernel library=1", "stream s=1", "begin s=1",
                                 "launch s=1 n=64", "end s=1", "context c=1", "instantiate n=8192",
                                 "end-context c=1", "use c=0", "instantiate", "replay");
    assert_counts_agree(&o);
}

Test(churn, a_graph_outlives_another_context)
{
    struct outcome o =
        HOST("init", "kernel", "stream s=1", "begin s=1; launch s=1; end s=1; instantiate",
             "context c=1; end-context c=1; use c=0", "replay");
    assert_counts_agree(&o);
}
