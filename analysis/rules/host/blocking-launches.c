#include "analysis/rules/rule.h"

static enum severity check(const struct process_case *process, struct wording *say)
{
    if (!process->run->setup.blocking_launches || !process->run->launches)
        return SEVERITY_NONE;
    text_add(&say->facts, "CUDA_LAUNCH_BLOCKING is set, so every launch waits for its kernel");
    text_add(&say->cost, "the host and the GPU take turns, and no two streams overlap");
    text_add(&say->fix, "unset CUDA_LAUNCH_BLOCKING; it is for debugging");
    say->finding->count = process->run->launches;
    return SEVERITY_WARNING;
}

const struct rule blocking_launches_rule = {
    .name = "blocking-launches",
    .checks = {CHECK(process, check)},
    .summary = "CUDA_LAUNCH_BLOCKING is set.",
    .finds = "This rule finds a process that starts CUDA with `CUDA_LAUNCH_BLOCKING=1` in its "
             "environment. It is a warning as soon as the process has launched a kernel, and it is "
             "given once for the whole process.",
    .why = "The variable makes every launch wait until its kernel has finished. That helps in "
           "debugging, because an error is then reported by the launch that caused it. But the "
           "host can no longer prepare the next launch while the GPU works, so the two take turns "
           "and streams do not overlap. Programs with many short kernels lose the most.",
    .fix =
        "Unset the variable when you have finished debugging. PyTorch's error messages suggest "
        "setting it, so it is easily left behind. Look for it in job scripts, Dockerfiles and "
        "shell profiles, and for `os.environ[\"CUDA_LAUNCH_BLOCKING\"]` near the top of a Python "
        "file.",
    .quiet =
        "The rule stays quiet if the variable is unset or 0, or if the process launches no "
        "kernel. It is never a note.\n"
        "While the variable is set, warplint does not time kernels. The rules that need times, "
        "such as `launch-bound` and most warnings of `small-grid`, cannot be checked, so run "
        "the program again after the fix.",
    .example_glob = "*",
};
