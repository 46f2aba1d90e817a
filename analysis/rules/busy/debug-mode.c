#include "analysis/rules/busy_words.h"

static const struct mode {
    const char *name, *facts, *fix;
} modes[DEBUG_MODES] = {
    [DEBUG_ANOMALIES] =
        {"anomaly-detection",
         "autograd's anomaly detection is on, so each operator keeps a traceback, and the backward "
         "pass searches each gradient for NaNs and waits for the answer",
         "remove torch.autograd.set_detect_anomaly(True) or detect_anomaly(); in "
         "Lightning, set detect_anomaly=False"},
    [DEBUG_OVERFLOWS] = {"underflow-overflow",
                         "Transformers searches each module's weights, inputs and outputs for NaNs "
                         "and infinities, and waits for the answer",
                         OVERFLOWS_OFF},
};

static uint64_t key_of(const struct busy_part *part)
{
    return part->use->debug_mode;
}

static enum severity check(const struct busy_case *busy, struct wording *say)
{
    enum debug_mode mode = busy->sum->parts->use->debug_mode;
    FOR_EACH_PART (part, busy->sum)
        part->loss = 1;
    say->finding->cause = modes[mode].name;
    say->finding->gain.ns = busy->debug_idle_ns[mode];
    text_add(&say->facts, modes[mode].facts);
    add_share_of_time(&say->cost, "the checks take", busy);
    if (busy->debug_idle_ns[mode])
        text_addf(&say->cost, ", and leave it idle for %s",
                  word_duration(busy->debug_idle_ns[mode]).s);
    text_add(&say->fix, modes[mode].fix);
    return SEVERITY_WARNING;
}

const struct rule debug_mode_rule = {
    .name = "debug-mode",
    .checks = {CHECK(busy, check, .key_of = key_of, .is_late = true)},
    .needs_gain = true,
    .summary = "A framework's checks for debugging have been left on.",
    .finds =
        "This rule finds the kernels that PyTorch's anomaly detection launches in the backward "
        "pass, and those of Transformers' `underflow_overflow` option. The finding is at the "
        "line that runs the checks, since the one that switched them on is on no stack. Its "
        "gain is the time of those kernels, and the idle time after their waits and in anomaly "
        "detection's tracebacks, which get no finding of their own.",
    .why = "Each check reads a whole tensor, and then makes the host wait for the answer. Anomaly "
           "detection also keeps a traceback for every operator of the forward pass.",
    .fix = "Search the program for `set_detect_anomaly`, `detect_anomaly` or `underflow_overflow`, "
           "and switch it on only while you hunt for a NaN.",
    .quiet = "The rule does not see anomaly detection with `check_nan=False`, which launches "
             "nothing. `CUDA_LAUNCH_BLOCKING` is the subject of `blocking-launches`, and kernels "
             "built with `-G` that of `debug-build`.",
    .example_glob = "debug_run.py",
};
