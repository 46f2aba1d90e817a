#include "tests/support/harness.h"
#include "tests/support/ptx_cases.h"

static json_t *figures_of(struct code_result result)
{
    struct text object = {0};
    text_addf(&object, "{%s}", result.findings.items[0].figures.data);
    json_t *figures = json_loads(object.data, 0, NULL);
    cr_assert(figures, "%s", object.data);
    return figures;
}

Test(divergent_branch, a_row_parity_splits_narrow_blocks_and_names_the_cure)
{
    const char *body = ".loc 1 41 3\n" ODD("%y") EITHER "} .file 1 \"/src/rows.cu\" {";
    struct code_result narrow = analyse(body, 16, 16);
    cr_assert_eq(warnings_in(&narrow), 1);
    const struct finding *about = &narrow.findings.items[0];
    cr_assert_str_eq(about->subject.file, "/src/rows.cu");
    assert_has(about->facts, "rows.cu:41 splits 8 of 8 warps");
    assert_has(about->fix, "(32, 8)");
    cr_assert_eq(number_at(figures_of(narrow), "active_lanes"), 16);
    cr_assert_float_eq(about->loss, 0.5, 0.02);
    cr_assert_eq(analyse(body, 32, 8).findings.count, 0);
    cr_assert_eq(number_at(figures_of(analyse(body, 48, 4)), "split_warps"), 2);
}

Test(divergent_branch, no_cure_is_offered_where_none_works)
{
    cr_assert_null(at(figures_of(analyse(ODD("%x") EITHER, 16, 16)), "cure"));
}

#define RULE_UNDER_TEST "divergent-branch"
#define SCAN(count, blocks) .arguments = {2, {0, count}, {blocks, 1, 1}}

Test(divergent_branch, a_long_loop_left_to_one_thread_warns)
{
    CODE_WARNS("is left to one thread, which runs", "lone_scan", SCAN(1000000, 4096));
    CODE_WARNS("one thread", "lone_scans", SCAN(4096, 4096));
}

Test(divergent_branch, a_lone_loop_that_is_short_or_a_small_part_stays_quiet)
{
    CODE_QUIET("lone_scan", SCAN(20, 1));
    CODE_QUIET("lone_scan", SCAN(1000, 1000000));
}

Test(divergent_branch, not_in_code_that_an_argument_switches_off)
{
    CODE_QUIET("debugged", .arguments = ARGUMENT(1, 0));
    CODE_WARNS("splits 8 of 8 warps", "debugged", .arguments = ARGUMENT(1, 1));
    CODE_WARNS(NULL, "debugged", .arguments = ARGUMENT(1, 0), .other_arguments = &ARGUMENT(1, 1));
}
