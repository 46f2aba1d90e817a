#include "analysis/rules/failure_words.h"

static const struct threshold hang_seconds = {
    "hang-seconds", 300, 100000000,
    "For how long a stream must have work and make no progress to count as hung."};

static bool has_collective(const struct details *details)
{
    for (size_t i = 0; i < details->suspect_count; i++)
        if (is_collective(details->suspects[i].configuration->key.kernel))
            return true;
    return false;
}

static enum severity check(const struct failure *failure, struct wording *say)
{
    const struct details *details = failure->details;
    if (failure->kind != FAILURE_HANG)
        return SEVERITY_NONE;
    text_addf(&say->facts, "a stream has had work and shown no progress for %s, with ",
              word_duration(failure->ns).s);
    add_suspect_count(&say->facts, details);
    text_add(&say->facts, " not known to have finished");
    text_add(&say->cost, "nothing that follows in that stream can run");
    if (has_collective(details))
        text_add(&say->fix, "a collective may be waiting for another rank; `warplint report` on "
                            "all ranks' reports says which");
    else if (details->suspect_count)
        text_add(&say->fix, "look for a loop or a flag that the kernel waits on; if it is meant to "
                            "run this long, suppress it or raise hang-seconds");
    else
        text_add(&say->fix,
                 "look for an event, a value or a host function that the stream waits for");
    if (!failure->is_traced && details->suspect_count > 1)
        text_add(&say->fix, "; WARPLINT_TRACE_FAULTS=1 names one launch for each stream");
    name_kernel_if_known(say->finding, details);
    return SEVERITY_WARNING;
}

const struct rule gpu_hang_rule = {
    .name = "gpu-hang",
    .checks = {CHECK(failure, check)},
    .thresholds = {&hang_seconds},
    .summary = "A stream has had work and made no progress for minutes.",
    .finds = "This rule finds a stream that has been busy for the `hang-seconds` threshold (300 "
             "s), with no sign that any of its launches has ended. It is logged once, while the "
             "hang lasts, with the unfinished launches and the call in which each of the host's "
             "threads is waiting. If the stream moves on later, the log says that too. warplint "
             "never kills or signals the program.\n"
             "If ranks are stuck in an NCCL collective, `warplint report` names the ranks that are "
             "not, with the place where each was last seen.",
    .why = "A hung job holds its GPUs and prints nothing. To a monitor it even looks fully busy, "
           "since a kernel that spins counts as work.",
    .fix = "Look at the suspects: the finding names a kernel only if it is the only one. A kernel "
           "that spins is usually waiting for a flag "
           "that nobody sets, or for another block that cannot start until it ends. A collective "
           "waits for a rank that took another branch, ran out of data or died. With "
           "`WARPLINT_TRACE_FAULTS=1`, the finding names the one launch that is running in each "
           "stream.",
    .quiet =
        "A long queue of kernels that are expected to take that long gets twice their time. A "
        "persistent kernel cannot be told from a hung one, so suppress it by its name, and other "
        "hangs are still reported. A host that is stuck while its GPU is idle is not a hang of the "
        "GPU. Hangs are not looked for with `WARPLINT_TIMING=0`, or during a graph capture.",
    .example_glob = "persistent_server*",
};
