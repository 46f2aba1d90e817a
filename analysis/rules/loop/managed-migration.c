#include <inttypes.h>

#include "analysis/rules/rule.h"

enum {
    NOTABLE_BYTES = 1 << 20
};

static enum severity check_faults(const struct idle_case *idle, struct wording *say)
{
    const struct claim *claim = claim_of_kind(idle, CLAIM_MANAGED);
    if (!claim)
        return SEVERITY_NONE;
    text_add(
        &say->facts,
        "the host and the GPU take turns with managed memory, and page faults move it to and fro");
    text_addf(&say->cost,
              "the host has had %" PRIu64
              " faults that fetched pages back, and the next kernel faults on the same pages",
              idle->line->tally.calls);
    text_add(&say->fix, "use device memory and a pinned buffer, and copy only what the host needs; "
                        "or prefetch both ways with cudaMemPrefetchAsync");
    say->finding->subject.site = claim->site;
    say->finding->count = idle->line->tally.calls;
    say->finding->gain.is_bound = true;
    return SEVERITY_WARNING;
}

/* The GPU's own faults leave no trace on the host. */
static enum severity check_suspicion(const struct process_case *process, struct wording *say)
{
    const struct managed_memory *managed = &process->run->managed;
    if (!process->judge->is_over || managed->largest_bytes < NOTABLE_BYTES ||
        managed->was_prefetched || !run_progress(process->run))
        return SEVERITY_NONE;
    struct loop faults =
        whole_loop_of(account_of_claim(process->run, managed->site->claims[CLAIM_MANAGED]));
    if (share_of(faults.loss.ns, process->judge->totals.wall_ns) >= NOTABLE_SHARE)
        return SEVERITY_NONE;
    text_addf(&say->facts,
              "%s of managed memory is never prefetched, so page faults may be moving it",
              word_bytes(managed->largest_bytes).s);
    text_add(&say->cost,
             "not measured; a kernel that has to fetch its pages can take a hundred times as long");
    text_add(&say->fix, "call cudaMemPrefetchAsync before the first kernel, and after the host has "
                        "written to the memory");
    say->finding->cause = "never prefetched";
    say->finding->subject.site = managed->site;
    say->finding->count = 1;
    return SEVERITY_NOTE;
}

const struct rule managed_migration_rule = {
    .name = "managed-migration",
    .checks = {CHECK(idle, check_faults), CHECK(process, check_suspicion)},
    .summary = "Page faults move managed memory between the host and the GPU.",
    .finds =
        "This rule finds a loop in which the host touches memory from `cudaMallocManaged` that a "
        "kernel has just used. The driver then fetches the pages back, which Linux counts as a "
        "major page fault. The finding is at the program's largest managed allocation.\n"
        "Its gain is the GPU's idle time, up to 100 us for each such fault. It is a warning if the "
        "fix would give back at least the `gain` threshold (5%) of the time in which the loop "
        "runs.\n"
        "The GPU's own faults cannot be seen, and some sandboxes count no faults at all. So a "
        "program that has 1 MiB of managed memory and never prefetches gets a note at exit "
        "instead, which is only a suspicion.",
    .why = "A managed page lies either on the host or on the GPU. Whichever side touches it next "
           "has to stop while the driver moves it, a little at a time. That is many times slower "
           "than one copy of the same data.",
    .fix =
        "Keep the data in device memory, and copy to and from a pinned buffer only what the host "
        "needs. If the memory must stay managed, move it in one piece with `cudaMemPrefetchAsync`, "
        "to the GPU before the kernel and to the host before the host's turn.",
    .quiet = "The rule stays quiet about managed memory that stays on the GPU after one prefetch. "
             "It does not count faults while the process also reads from a disk, since those of a "
             "mapped file look the same. A file that is mapped over a network does not show as "
             "such, and can mislead it.",
    .example_glob = "model.cu:30",
};
