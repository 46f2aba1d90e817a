#include "analysis/rules/rule.h"

static enum severity check(const struct process_case *process, struct wording *say)
{
    const struct run *run = process->run;
    if (!run->late_connections)
        return SEVERITY_NONE;
    text_addf(&say->facts, "CUDA_DEVICE_MAX_CONNECTIONS was set to %d after CUDA had started",
              run->late_connections);
    text_addf(&say->cost, "it has no effect in this process, which keeps %d",
              run->setup.connections);
    text_add(&say->fix,
             "set it in the job's environment, or before the first import or call that uses CUDA");
    return SEVERITY_WARNING;
}

const struct rule late_connection_setting_rule = {
    .name = "late-connection-setting",
    .checks = {CHECK(process, check)},
    .summary = "CUDA_DEVICE_MAX_CONNECTIONS was changed after CUDA had started.",
    .finds =
        "This rule finds a program that changes `CUDA_DEVICE_MAX_CONNECTIONS` after CUDA has "
        "started. That variable sets the number of hardware queues, called connections, through "
        "which streams send their work to the GPU. warplint compares it with the value that it "
        "had at `cuInit`, from time to time as streams are created and again at exit. A "
        "different number is always a warning.",
    .why = "The driver reads the variable once, when it starts, and ignores a later change without "
           "any message. The program then runs with a number that it did not intend, which is 8 by "
           "default. Streams that were meant to run side by side share connections and wait for "
           "each other.",
    .fix = "Set the variable in the shell or the job script. If the program has to set it, call "
           "`setenv` before the first CUDA call; even a query such as `cudaGetDeviceCount` starts "
           "the driver. In Python, set `os.environ` before you import anything that uses CUDA, "
           "because an import or a call such as `torch.cuda.is_available()` can start it.",
    .quiet =
        "The rule stays quiet if the new value gives the number that is already in use, or if "
        "the variable was removed. It does not check whether more connections would help; "
        "`queue-oversubscription` does that. Suppress it if the program sets the variable only "
        "for processes that it starts.",
    .example_glob = "*",
};
