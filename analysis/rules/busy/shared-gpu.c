#include "analysis/rules/rule.h"

static enum severity check(const struct process_case *process, struct wording *say)
{
    const struct totals *totals = &process->judge->totals;
    uint64_t ns = totals->idle[IDLE_OTHERS];
    struct totals felt = *totals;
    felt.busy_ns += ns;
    struct verdict verdict = judge_model(process->judge, scaled(ns, awaited_share(&felt)), 0);
    if (!ns || !(process->judge->is_over || steady_ns(totals) >= LASTING_NS))
        return SEVERITY_NONE;
    text_add(&say->facts, "other processes take turns on this GPU: kernels whose work is always "
                          "the same are held up for milliseconds at a time");
    text_addf(&say->cost,
              "their turns take %d%% of the time in which this program has work there (sampled)",
              percent(ns, ns + totals->busy_ns));
    text_add(&say->fix, "give the program a GPU of its own, with CUDA_VISIBLE_DEVICES; nvidia-smi "
                        "lists the other processes");
    say->finding->gain = verdict.gain;
    say->finding->time_ns = ns;
    say->finding->count = 1;
    return verdict.severity;
}

const struct rule shared_gpu_rule = {
    .name = "shared-gpu",
    .checks = {CHECK(process, check)},
    .needs_gain = true,
    .rests_on_timing = true,
    .summary = "Other processes take turns on the same GPU.",
    .finds = "This rule looks at kernels whose time follows from their shape: matrix products and "
             "PyTorch's elementwise kernels. It finds samples of those that are over a millisecond "
             "longer than the rest, and over twice as long. Other kernels count only if NVML lists "
             "a second process. The account then gives that share of the busy time to "
             "`other-processes`, and takes it off each kernel's time.",
    .why =
        "Without MPS or MIG, a GPU runs one process at a time, for about 2 ms each. `nvidia-smi` "
        "then shows it fully used, while each process gets only a part.",
    .fix = "Give the program a GPU of its own, and look for a job that was left running. Small "
           "jobs that must share one do better under MPS. If the sharing is meant, switch the rule "
           "off.",
    .quiet = "The rule stays quiet while the program's own streams or contexts overlap, or it uses "
             "managed memory, since those delay kernels too. It cannot see turns in kernels that "
             "are themselves longer than a turn, or in graphs.",
    .example_glob = "*",
};
