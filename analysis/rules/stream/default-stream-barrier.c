#include "analysis/rules/stream_words.h"

static enum severity check(const struct stream_case *one, struct wording *say)
{
    const struct delay *worst = &one->delays[DELAY_BARRIER].worst;
    if (!one->delays[DELAY_BARRIER].count)
        return SEVERITY_NONE;
    describe_delay(one, DELAY_BARRIER, say);
    /* The place to change is the legacy stream's side. */
    blame_operation(one, worst->on_legacy_stream ? worst->tag : worst->behind_tag, say);
    text_add(&say->facts, ": the legacy stream and blocking streams wait for each other");
    text_add(&say->fix,
             "move the work off the legacy stream, or create streams with cudaStreamNonBlocking; "
             "where that order is needed, keep it with an event");
    return weigh_saving(one, SUPPOSE_NO_BARRIER, say) > 0 ? SEVERITY_WARNING : SEVERITY_NOTE;
}

const struct rule default_stream_barrier_rule = {
    .name = "default-stream-barrier",
    .checks = {CHECK(window, check)},
    .summary = "Work on the legacy stream is mixed with work on blocking or per-thread streams.",
    .finds = "This rule finds work that waited because the legacy default stream was mixed with "
             "blocking or per-thread streams. A launch that names no stream normally goes to the "
             "legacy stream, and `cudaStreamCreate` makes a blocking one. It is a warning if "
             "warplint's model says that without those waits the work would end sooner by at least "
             "150 us and the `gain` threshold (3%).",
    .why = "Each operation on the legacy stream waits for all earlier work on those streams, and "
           "their later work waits for it. One launch without a stream can therefore stop all the "
           "others from overlapping.",
    .fix = "Create streams with the `cudaStreamNonBlocking` flag, or move the work off the legacy "
           "stream. That includes libraries: give each handle a stream, as with `cublasSetStream`. "
           "PyTorch's own side streams are already non-blocking, so there look for a stream that "
           "an extension or another library created.\n"
           "The barrier may be what keeps your program correct, and warplint cannot see which data "
           "the kernels share. Where the order is needed, keep it with `cudaEventRecord` and "
           "`cudaStreamWaitEvent`.",
    .quiet =
        "A smaller gain is only a note, and waits of under 30 us are ignored. warplint watches "
        "short stretches of the run, so it can miss a rare wait. With `WARPLINT_TIMING=0` the "
        "rule is not checked. A running process logs the warning after three such stretches or "
        "50 ms of lost time, and otherwise at exit.",
    .example_glob = "*",
};
