/* The findings so far, and those of one span, on the tests' own clock. */
#include "analysis/pipeline/span.h"
#include "shim/output/output.h"
#include "shim/process/gaps.h"
#include "shim/track/queue.h"
#include "tests/support/models.h"

static void begin_span(void)
{
    span_begin(open_linter(), clock_ns());
    close_linter();
}

static json_t *snapshot(bool of_span)
{
    return at(json_loads(output_answer((struct query){true, of_span}), 0, NULL), "report");
}

static json_t *warning_in(json_t *report, const char *rule)
{
    json_t *finding = element_with(report, "findings", "rule", rule);
    return finding && strcmp(string_at(finding, "severity"), "warning") == 0 ? finding : NULL;
}

static double gain_ms(json_t *finding)
{
    return (double)number_at(finding, "gain_ns") / 1e6;
}

static void read_back_in_a_loop(int turns)
{
    TIMES (turns) {
        LAUNCH_OF(.us = 2000);
        WAIT_OF(EVENT_BLOCKING_COPY, OP_COPY_OUT, .us = 5);
        live_work(1);
    }
}

static void keep_busy(int ms)
{
    EVERY (10, ms)
        LAUNCH_OF("other", .us = 10000);
}

Test(snapshot, warns_as_the_exit_would_and_leaves_the_process_as_it_was)
{
    live_start(NULL);
    read_back_in_a_loop(100);
    json_t *early = warning_in(snapshot(false), "hidden-sync");
    cr_assert(early);
    live_pass(3000);
    assert_live("hidden-sync", "note");
    assert_logged("hidden-sync", 0);
    live_exit();
    assert_live("hidden-sync", "warning");
    assert_about(gain_ms(early), live_gain_ms("hidden-sync"));
}

Test(snapshot, a_span_has_only_its_own_calls_and_gain)
{
    live_start(NULL);
    read_back_in_a_loop(2000);
    keep_busy(20000);
    begin_span();
    read_back_in_a_loop(50);
    json_t *finding = warning_in(snapshot(true), "hidden-sync");
    assert_number(finding, "count", 50);
    assert_about(gain_ms(finding), 50);
    begin_span();
    read_back_in_a_loop(2);
    cr_assert_eq(json_array_size(at(snapshot(true), "findings")), 0);
    cr_assert_geq(number_at(warning_in(snapshot(false), "hidden-sync"), "count"), 2052);
}

Test(snapshot, a_kernel_is_weighed_against_its_span_alone)
{
    live_start(NULL);
    keep_busy(20000);
    for (int launches = 40; launches >= 20; launches -= 20) {
        begin_span();
        TIMES (launches)
            LAUNCH_OF("narrow", .grid = 4, .us = 2000);
        WAIT_OF(EVENT_DEVICE_SYNC);
        json_t *report = snapshot(true);
        cr_assert_eq(json_array_size(at(report, "kernels")), 1);
        assert_number(warning_in(report, "small-grid"), "count", launches);
        assert_about(gain_ms(warning_in(report, "small-grid")), 1.94 * launches);
    }
    cr_assert_null(warning_in(snapshot(false), "small-grid"));
}

Test(snapshot, an_error_belongs_to_each_span_that_has_it)
{
    live_start(NULL);
    TIMES (3)
        live_refuse((struct live_launch){.block = 2048});
    begin_span();
    cr_assert_eq(json_array_size(at(snapshot(true), "findings")), 0);
    live_refuse((struct live_launch){.block = 2048});
    assert_number(snapshot(true), "findings.0.count", 1);
}

Test(snapshot, a_span_bears_none_of_the_probes_before_it)
{
    live_start(NULL);
    keep_busy(1000);
    open_linter()->run.probe_ns[PROBE_PLACES] += SECOND;
    close_linter();
    begin_span();
    read_back_in_a_loop(600);
    cr_assert(warning_in(snapshot(true), "hidden-sync"));
}

Test(snapshot, a_span_counts_a_launch_that_left_no_event)
{
    live_start(NULL);
    LAUNCH_OF(.us = 100);
    begin_span();
    LAUNCH_OF(.us = 100);
    note_lost_launch();
    struct linter *linter = open_linter();
    struct text counts = {0};
    gaps_move_to(&linter->run);
    span_write_counts(&counts, linter);
    close_linter();
    assert_number(json_loads(counts.data, 0, NULL), "launches", 2);
    text_free(&counts);
    assert_number(snapshot(true), "launches", 2);
}

Test(snapshot, an_earlier_loop_over_tensors_takes_no_part_of_a_spans_launches)
{
    live_start(NULL);
    IN_STEPS (5000)
        for (uint32_t i = 0; i < 32; i++, live_work(0.02))
            LAUNCH_OF(i ? ELEMENTWISE("3Mul") : GEMM, i % 2 ? 64 : 8, FROM_TORCH, .us = 2,
                      .stack = "train.py:main:26 @aten::mul_");
    assert_logged("torch._foreach_", 1);
    begin_span();
    TIMES (20000) {
        LAUNCH_OF(GEMM, .us = 2);
        live_work(0.02);
    }
    json_t *finding = warning_in(snapshot(true), "launch-bound");
    cr_assert(finding);
    assert_has(string_at(finding, "fix"), "capture the loop");
    assert_about(gain_ms(finding), 360);
}
