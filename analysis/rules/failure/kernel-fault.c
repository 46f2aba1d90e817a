#include "analysis/rules/failure_words.h"
#include "analysis/run/call_names.h"

/* The errors of kernels, and of the GPU that runs them, have lower numbers. */
static bool is_from_outside(const struct failure *failure)
{
    return failure->status >= 800;
}

static void add_fix(struct text *fix, const struct failure *failure)
{
    const struct details *details = failure->details;
    if (is_from_outside(failure)) {
        text_add(fix, "no kernel of this process did it: look in the log of the MPS server, or of "
                      "the other device, and start the process again");
        return;
    }
    if (failure->status < 700)
        text_add(fix, "this may be the hardware's fault, so look for Xid lines in the system's "
                      "log; otherwise ");
    if (!details->suspect_count && !details->unlisted)
        text_add(fix, "no launch that warplint saw was unfinished, so look at copies, and at "
                      "kernels on streams that have been destroyed");
    else if (failure->is_traced)
        text_add(
            fix,
            "check the indices and pointers of the launches below; compute-sanitizer gives the "
            "line inside the kernel");
    else
        text_add(fix,
                 "check those kernels' indices and pointers; run again with "
                 "WARPLINT_TRACE_FAULTS=1 to get one launch for each stream, with its arguments");
}

static enum severity check(const struct failure *failure, struct wording *say)
{
    const struct details *details = failure->details;
    if (failure->kind != FAILURE_FAULT)
        return SEVERITY_NONE;
    text_addf(&say->facts, "%s: ", sticky_error_words(failure->status));
    add_status(&say->facts, failure);
    if (is_from_outside(failure)) {
        failure->details->suspect_count = failure->details->unlisted = 0;
    } else {
        text_add(&say->facts, "; ");
        add_suspect_count(&say->facts, details);
        text_add(&say->facts, " could have caused it");
    }
    text_add(&say->cost, "the context is lost, and every later call in it fails");
    add_fix(&say->fix, failure);
    struct text words = details_add_place(failure->details, failure->site);
    if (failure->site)
        text_addf(&words, "it surfaced in %s, on thread %d",
                  call_as_written(&failure->site->place).s, failure->thread);
    else
        text_add(&words, "it was met by warplint's poll, before any call of the program's");
    say->finding->subject.site = failure->site;
    name_kernel_if_known(say->finding, details);
    return SEVERITY_ERROR;
}

const struct rule kernel_fault_rule = {
    .name = "kernel-fault",
    .checks = {CHECK(failure, check)},
    .summary = "A kernel crashed, as by an illegal address or a failed assert.",
    .finds = "This rule finds an error that ends the CUDA context, the first time that a call "
             "returns it or warplint's own poll meets it. It says what the error means and where "
             "it surfaced. It also lists the suspects: the launches that are not known to have "
             "finished, by stream. The kernels of a graph are suspects together.\n"
             "The finding is an error. It is in the log and the report before the failing call "
             "returns, so it survives an `abort`.",
    .why = "Kernels run long after their launch has returned, so the error surfaces in some later "
           "call, which is usually innocent. A stack trace points there. `CUDA_LAUNCH_BLOCKING=1` "
           "moves the error to the right launch, but slows the program and can hide a race.",
    .fix = "Check the indices and pointers of the suspects. If there are too many, run again with "
           "`WARPLINT_TRACE_FAULTS=1`. Each launch then leaves a mark as it ends, so warplint can "
           "name one launch for each stream, with its own line, its integer arguments and whether "
           "each pointer was to allocated memory. Streams still overlap, and the host still runs "
           "ahead. `compute-sanitizer` gives the line inside the kernel.",
    .quiet = "A bad access that stays inside memory which the process has allocated is no fault to "
             "the GPU, so nothing reports it. That is common in a framework's large cache. Without "
             "tracing, a suspect's line is that of the first launch of its kernel and block shape.",
    .example_glob = "test_bad_index*",
};
