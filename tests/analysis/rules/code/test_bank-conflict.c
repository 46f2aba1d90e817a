#include "tests/support/harness.h"
#include "tests/support/ptx_cases.h"

#define RULE_UNDER_TEST "bank-conflict"

#define TILE(pitch, swizzle) {32, 32}, .arguments = {6, {0, pitch, swizzle}}

Test(bank_conflict, a_column_of_a_tile_warns_unless_it_is_padded_or_swizzled)
{
    CODE_WARNS("the load at accesses.cu:73 takes 32 passes", "tiled", TILE(32, 0));
    CODE_WARNS("pad each row of the shared array by 4 bytes", "tiled", TILE(32, 0));
    CODE_QUIET("tiled", TILE(33, 0));
    CODE_QUIET("tiled", TILE(32, 31));
}

Test(bank_conflict, only_even_strides_conflict)
{
    CODE_WARNS("neighbouring words", "shared_stride", .arguments = ARGUMENT(1, 4));
    CODE_QUIET("shared_stride", .arguments = ARGUMENT(1, 3));
    CODE_QUIET("shared_stride", .arguments = ARGUMENT(1, 0));
    CODE_QUIET("four_each", {256});
}

static struct outcome report_of(const char *variable, const char *launch, const char *other_work)
{
    struct text load = {0};
    text_addf(&load, "kernel name=shared_stride arguments=2 us=1000 code=%s",
              built("samples/accesses.ptx"));
    struct outcome o = run(
        (struct setup){.arguments = LIST("init", load.data, launch, "devsync",
                                         "kernel k=2 name=other us=20000", other_work, "devsync"),
                       .variables = LIST(variable)});
    o.report = json_loads(CLI("report", o.folder, "--format=json").out, 0, NULL);
    return o;
}

Test(bank_conflict, a_report_judges_by_the_arguments_that_were_launched)
{
    struct outcome o = report_of("A=", "pass index=32 n=20", "sleep us=1");
    assert_severity(o, RULE_UNDER_TEST, "warning");
    cr_assert_gt(number_at(finding_of(&o, RULE_UNDER_TEST), "gain_ns"), 0);
    cr_assert_float_eq(json_number_value(at(o.report, "kernels.0.configurations.0.shared_excess")),
                       32, 0.01);
    o = report_of("A=", "pass index=1 n=20", "sleep us=1");
    assert_severity(o, RULE_UNDER_TEST, "none");
}

Test(bank_conflict, its_gain_and_those_of_the_kernels_other_findings_fit_in_its_time)
{
    struct outcome o =
        report_of("WARPLINT_THRESHOLDS=share=100", "pass index=32 grid=4 n=20", "launch k=2");
    assert_severity(o, "small-grid", "note");
    long own = number_at(finding_of(&o, RULE_UNDER_TEST), "gain_ns");
    long other = number_at(finding_of(&o, "small-grid"), "gain_ns");
    cr_assert_gt(own, other);
    cr_assert_leq(own + other, number_at(o.report, "kernels.0.gpu_ns"));
}

Test(bank_conflict, a_kernel_that_holds_little_of_the_time_gets_a_note)
{
    struct outcome o = report_of("A=", "pass index=32 n=2", "launch k=2 n=10");
    assert_severity(o, RULE_UNDER_TEST, "note");
    assert_has(CLI("report", o.folder).out, "shared_stride, line ");
    o = report_of("WARPLINT_THRESHOLDS=gain=0", "pass index=32 n=2", "launch k=2 n=10");
    assert_severity(o, RULE_UNDER_TEST, "warning");
    o = report_of("WARPLINT_TIMING=0", "pass index=32 n=2", "launch k=2 n=10");
    assert_severity(o, RULE_UNDER_TEST, "warning");
}
