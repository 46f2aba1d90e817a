#include "analysis/rules/advice.h"
#include "analysis/rules/failure_words.h"
#include "analysis/run/call_names.h"

enum {
    ERROR_UNJOINED = 904
};

static const char *fix_of(const struct failure *failure)
{
    if (failure->status == ERROR_UNJOINED)
        return "before the capture ends, make its stream wait for an event in each stream that it "
               "has forked";
    if (failure->is_elsewhere)
        return "keep other threads from making that call meanwhile, or capture in thread-local "
               "mode";
    return ADVICE(failure->run, failure->site,
                  "move that call before or after the capture; nothing in a capture may wait, "
                  "query, allocate or free",
                  [PYTHON] = "take that line out of the captured code: reading or printing an "
                             "array on the host and synchronize() all wait",
                  [PYTORCH] = "take that line out of the captured code: .item(), .cpu(), printing "
                              "a tensor and synchronize() all wait");
}

static enum severity check(const struct failure *failure, struct wording *say)
{
    if (failure->kind != FAILURE_CAPTURE)
        return SEVERITY_NONE;
    if (failure->site) {
        text_addf(&say->facts, "%s on thread %d invalidated a graph capture%s: ",
                  call_as_written(&failure->site->place).s, failure->thread,
                  failure->is_elsewhere ? " of another thread's" : "");
        add_status(&say->facts, failure);
    } else {
        text_add(&say->facts, "a graph capture was invalidated by a call that warplint does not "
                              "watch, such as cudaStreamGetFlags");
    }
    add_reason(&say->facts, failure);
    text_add(&say->cost, "there is no graph, so the program fails or falls back to plain launches");
    text_add(&say->fix, fix_of(failure));
    say->finding->subject.site = failure->site ? failure->site : failure->details->places[0].site;
    return SEVERITY_ERROR;
}

const struct rule broken_capture_rule = {
    .name = "broken-capture",
    .checks = {CHECK(failure, check)},
    .summary = "A call that is not allowed during a graph capture has invalidated it.",
    .finds = "This rule finds a graph capture that the driver has invalidated. It names the call "
             "that did it, with its thread and line, and the line at which the capture began. The "
             "finding is an error.",
    .why = "A capture only records work, so a wait, a query or an allocation makes no sense within "
           "it. The driver then refuses all later calls in the capture, and the error that the "
           "program sees in the end says only that an earlier one went wrong. Some libraries fall "
           "back to plain launches without a word, and are just slower.",
    .fix = "Move the call before or after the capture. In PyTorch, look for `.item()`, `.cpu()`, "
           "`if tensor:` and printing. If another thread made the call, such as one that pins a "
           "DataLoader's batches, capture with `cudaStreamCaptureModeThreadLocal`, or "
           "`capture_error_mode=\"thread_local\"` in PyTorch.",
    .quiet = "A launch into the legacy default stream during a capture is left to "
             "`capture-escape`. Drivers before CUDA 12.9 do not tell of calls that warplint does "
             "not watch, so the "
             "finding then has only the place where the capture began.",
    .example_glob = "probe.py:14",
};
