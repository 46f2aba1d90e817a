#include "tests/support/harness.h"
#include "tests/support/ptx_cases.h"

#define RULE_UNDER_TEST "uncoalesced-access"

Test(uncoalesced_access, each_pattern_gets_its_own_fix)
{
    CODE_WARNS("swap x and y", "by_columns", {32, 8}, .arguments = ARGUMENT(1, 4096));
    CODE_WARNS("a tile in shared memory", "transposed", {32, 32}, .arguments = ARGUMENT(2, 4096));
    CODE_WARNS("a tile in shared memory", "transposed", {32, 8}, .arguments = ARGUMENT(2, 4096));
    CODE_WARNS("give each row a warp", "row_sums", {32, 8}, .arguments = ARGUMENT(2, 4096));
    CODE_WARNS("a local variable", "sum_in_place", .arguments = ARGUMENT(2, 4096));
    CODE_WARNS("wider in x", "by_rows", {4, 64}, .arguments = ARGUMENT(1, 4096), .is_timed = true);
    CODE_WARNS("this field in an array of its own", "fields", {256});
    CODE_WARNS("use a grid-stride loop", "chunks", {256});
    CODE_WARNS("give each row a warp", "row_sums", .arguments = ARGUMENT(2, 4096));
}

Test(uncoalesced_access, the_line_is_the_users_even_inside_an_intrinsic)
{
    CODE_WARNS("the load at accesses.cu:86 touches 16 sectors for each warp, where 4 would do",
               "fields", {256});
}

Test(uncoalesced_access, the_same_kernel_is_good_or_bad_by_its_arguments)
{
    CODE_QUIET("strided", .arguments = ARGUMENT(1, 1));
    CODE_WARNS("32 bytes apart", "strided", .arguments = ARGUMENT(1, 8));
    CODE_NOTES("see --arg", "strided", {256});
    CODE_NOTES("varies", "strided", .arguments = ARGUMENT(1, 8),
               .other_arguments = &ARGUMENT(1, 1));
    CODE_WARNS(NULL, "strided", .arguments = ARGUMENT(1, 4096),
               .other_arguments = &ARGUMENT(1, 128));
}

Test(uncoalesced_access, twice_the_sectors_warn_only_where_time_will_weigh_them)
{
    CODE_NOTES(NULL, "strided", .arguments = ARGUMENT(1, 2));
    CODE_WARNS(NULL, "strided", .arguments = ARGUMENT(1, 2), .is_timed = true);
}

Test(uncoalesced_access, an_access_counts_by_its_loops)
{
    CODE_WARNS(NULL, "mostly_coalesced", .arguments = ARGUMENT(2, 1));
    CODE_QUIET("mostly_coalesced", .arguments = ARGUMENT(2, 1000));
}

Test(uncoalesced_access, stays_quiet)
{
    CODE_QUIET("shifted", .arguments = ARGUMENT(2, 1), .is_timed = true);
    CODE_QUIET("by_rows", {16, 16}, .is_timed = true);
    for (const char *const *kernel = LIST("reversed", "grid_stride", "gathered", "filtered");
         *kernel; kernel++)
        CODE_QUIET(*kernel, .is_timed = true);
}

Test(uncoalesced_access, a_tree_reduction_is_not_told_of_structures)
{
    CODE_WARNS("a stride that halves", "tree_sum", {256}, .is_timed = true);
}

Test(uncoalesced_access, a_broadcast_on_the_same_line_is_not_averaged_in)
{
    CODE_WARNS("touches 32 sectors for each warp, where 4 would do", "scaled_column", {256});
}

static struct code_result of_triton(const char *path)
{
    return ptx_analyse(read_whole(path).data, "scale", (struct dim){128, 1, 1});
}

Test(uncoalesced_access, a_contiguous_range_in_triton_is_not_told_to_be_contiguous)
{
    cr_assert_eq(of_triton("tests/data/triton/masked-fp32.ptx").findings.count, 0);
    struct code_result narrow = of_triton("tests/data/triton/masked-fp16.ptx");
    cr_assert_gt(narrow.findings.count, 0);
    assert_has(narrow.findings.items[0].fix, "a multiple of 16");
}
