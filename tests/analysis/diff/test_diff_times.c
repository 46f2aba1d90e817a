/* `warplint diff` on times, and on the findings that rest on them. */
#include "analysis/base/text.h"
#include "tests/analysis/merge/made_reports.h"

static struct outcome compared(const char *old, const char *new, const char *options)
{
    struct text text = {0};
    text_addf(&text, MADE "made %s >old; made %s >new; COLUMNS=200 warplint diff old new %s", old,
              new, options);
    struct outcome outcome = script(text.data);
    text_free(&text);
    return outcome;
}

#define GATED(old, new) compared(old, new, "--max-slowdown 10")

static void expect(struct outcome outcome, int status, const char *words)
{
    assert_status(outcome, status);
    cr_assert(strstr(outcome.out, words) || strstr(outcome.err, words), "no \"%s\" in:\n%s\n%s",
              words, outcome.out, outcome.err);
}

Test(diff_times, a_slower_kernel_is_shown_and_fails_only_the_gate)
{
    const char *old = "kernel_us=100";
    const char *new = "kernel_us=7000";
    expect(compared(old, new, ""), 0, "work: time a launch 100 us -> 7.0 ms, 70.0 times as long");
    expect(compared(old, new, ""), 0, "2 timings are over 10% slower");
    expect(GATED(old, new), 1, "2 worse");
    expect(GATED(new, old), 0, "-99%");
    json_t *result = json_loads(compared(old, new, "--max-slowdown 10 --format json").out, 0, NULL);
    assert_number(element_with(result, "worse", "kernel", "work"), "after", 7000000);
    assert_number(element_with(result, "times", "what", "step time"), "before", 10000000);
}

Test(diff_times, the_limit_is_a_percentage_of_the_old_time)
{
    expect(GATED("", "step=10900"), 0, "step time 10.0 ms -> 10.9 ms, +9%");
    expect(GATED("", "step=11100"), 1, "1 worse");
    expect(compared("", "step=10300", "--max-slowdown 2.5%"), 1, "1 worse");
    for (const char *const *bad = LIST("=ten", "=-1", "=nan", "=5x", "=", "=1e9"); *bad; bad++) {
        struct text option = {0};
        text_addf(&option, "--max-slowdown%s", *bad);
        expect(compared("", "", option.data), 2, "--max-slowdown");
        text_free(&option);
    }
}

Test(diff_times, a_longer_run_or_start_up_is_not_slower)
{
    expect(GATED("", "steps=900 start_up=5000000"), 0, "wall time 1.0 s -> 14.0 s");
    expect(GATED("has_step=0", "has_step=0 steps=900"), 0, "busy time a launch 4.0 ms -> 4.0 ms");
    expect(GATED("has_step=0 samples=1", "has_step=0 samples=1 kernel_us=8000"), 1, "1 worse");
}

Test(diff_times, a_graph_is_judged_as_a_whole)
{
    struct outcome o = GATED("graph_us=1000", "graph_us=1300");
    expect(o, 1, "Worse\n  graph 1 of 1 kernel: time a launch 1.0 ms -> 1.3 ms, +30%\n\n");
    assert_has(o.out, "replayed: time a launch 1.0 ms -> 1.3 ms, +30% (not judged: it is modelled");
}

Test(diff_times, noise_does_not_fail)
{
    expect(GATED("tiny_us=10", "tiny_us=40"), 0, "0 worse");
    expect(GATED("tiny_us=10", "tiny_us=400"), 1, "tiny: time a launch");
    expect(GATED("samples=2", "kernel_us=4450"), 0, "too few samples");
    expect(GATED("kernel_us=3", "kernel_us=4"), 0, "0 worse");
    expect(GATED("steps=10 step=100 kernel_us=10", "steps=10 step=200 kernel_us=10"), 0,
           "too short");
    struct outcome o = GATED("", "step=90000 kernel_us=80000 gaps='{~gap~:~shared-gpu~}'");
    expect(o, 0, "not judged: the GPU was shared");
    assert_has(o.err, "speed was not checked");
}

Test(diff_times, the_same_work_in_other_pieces_is_not_slower)
{
    expect(GATED("launches_a_step=4 kernel_us=1000", "kernel_us=3900"), 0, "launched less often");
    expect(GATED("", "steps=25 step=40000 launches_a_step=4"), 0, "busy time a launch");
}

Test(diff_times, the_gate_refuses_a_run_without_times)
{
    expect(GATED("has_time=0", ""), 2, "old has no times");
    expect(GATED("", "has_time=0"), 2, "new has no times");
    expect(compared("has_time=0", "", ""), 0, "0 worse");
    expect(script("warplint diff --max-slowdown 5 " RECORDED_JOB " " RECORDED_JOB), 0,
           "only kernels are compared");
}

Test(diff_times, a_generated_kernel_may_spend_registers_to_get_faster)
{
#define INDUCTOR "kernel=triton_poi_fused_add_0 "
#define OWN_TRITON "launcher=/cache/AB/__triton_launcher.so "
#define CRAMPED FINDINGS(FINDING("low-occupancy", "warning", "~kernel~:~work~," GAIN(90, 0.1)))
    expect(compared(INDUCTOR, INDUCTOR "registers=96 kernel_us=3000", ""), 0, "registers 32 -> 96");
    expect(compared(OWN_TRITON, OWN_TRITON "registers=96 kernel_us=3000" CRAMPED, ""), 0,
           "2 changed");
    expect(compared(INDUCTOR, INDUCTOR "registers=96 kernel_us=5000", ""), 1, "1 worse");
    expect(compared("", "registers=96 kernel_us=3000", ""), 1, "1 worse");
}

#define WAIT(rule, severity, gain) FINDINGS(FINDING(rule, severity, gain LINE("site", 7)))
#define UNCERTAIN "Not counted, as timing could explain it: 1"

Test(diff_times, a_gain_near_the_line_changes_nothing)
{
    const char *note = WAIT("device-sync", "note", GAIN(40, 0.04));
    const char *warning = WAIT("device-sync", "warning", GAIN(100, 0.1));
    expect(compared(note, warning, ""), 0, UNCERTAIN);
    expect(compared(warning, note, ""), 0, "0 better");
    expect(compared("", FINDINGS(STARVED("warning", GAIN(55, 0.055))), ""), 0, UNCERTAIN);
    expect(compared("", FINDINGS(STARVED("note", GAIN(20, 0.02))), ""), 0, "0 changed");
    expect(compared(WAIT("stream-sync", "note", GAIN(20, 0.02)), "", ""), 0, "0 changed");
    expect(compared("has_time=0", FINDINGS(STARVED("warning", GAIN(500, 0.5))), ""), 0, UNCERTAIN);
}

Test(diff_times, a_gain_on_a_shared_gpu_is_no_evidence)
{
#define SHARED " gaps='{~gap~:~shared-gpu~}'"
    const char *warning = WAIT("layout-conversion", "warning", GAIN(170, 0.17));
    expect(compared("", warning, ""), 1, "new, warning");
    expect(compared(SHARED, warning, ""), 0, UNCERTAIN);
    expect(compared(warning, SHARED, ""), 0, "0 better");
    expect(compared(SHARED, WAIT("sub-warp-block", "warning", GAIN(170, 0.17)), ""), 1, "1 worse");
}

Test(diff_times, a_new_fault_or_a_gain_that_clearly_grew_fails)
{
#define TAIL(severity, ms, share)                                   \
    FINDINGS(FINDING("wave-tail", severity,                         \
                     "~kernel~:~work~,~message~:~m~,~gain_ns~:" #ms \
                     "000000,~gain_share~:" #share))
    expect(compared("", FINDINGS(STARVED("warning", GAIN(300, 0.3))), ""), 1, "new, warning");
    expect(compared("", WAIT("hidden-sync", "warning", GAIN(52, 0.052)), ""), 1, "new, warning");
    expect(compared(WAIT("stream-sync", "note", GAIN(20, 0.02)),
                    WAIT("stream-sync", "warning", GAIN(200, 0.2)), ""),
           1, "graver");
    expect(compared("", WAIT("launch-bound", "warning", GAIN(400, 0.4)), ""), 1, "new, warning");
    expect(compared(TAIL("note", 40, 0.04), TAIL("warning", 300, 0.3), ""), 1, "graver");
    expect(compared(TAIL("note", 40, 0.04), TAIL("warning", 60, 0.06), ""), 0, UNCERTAIN);
}
