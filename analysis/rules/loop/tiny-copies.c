#include <inttypes.h>

#include "analysis/rules/rule.h"
#include "analysis/run/kernels/owners.h"

enum {
    /* A model's parameters, as they are loaded, are fewer. */
    FLOOD_COPIES = 2000
};

static enum severity check(const struct idle_case *idle, struct wording *say)
{
    const struct claim *claim = claim_of_kind(idle, CLAIM_COPIES);
    uint64_t calls = idle->line->tally.calls;
    if (!claim || calls < FLOOD_COPIES || is_librarys_own_copy(claim->site))
        return SEVERITY_NONE;
    text_addf(&say->facts, "%" PRIu64 " copies or memsets move only about %s each", calls,
              word_bytes(idle->line->tally.bytes / calls).s);
    text_addf(&say->cost, "each takes about %s, and next to none of that is for its data",
              word_duration(whole_loop_of(idle->line).loss.ns / calls).s);
    text_add(
        &say->fix,
        claim->site->place.python_file
            ? "join the pieces first (concatenate or stack them, or index with an array), and copy "
              "once"
            : "gather the pieces into one buffer and copy that, or use cudaMemcpyBatchAsync or one "
              "kernel");
    say->finding->subject.site = claim->site;
    say->finding->count = calls;
    return SEVERITY_WARNING;
}

const struct rule tiny_copies_rule = {
    .name = "tiny-copies",
    .checks = {CHECK(idle, check)},
    .summary = "There are so many small copies or memsets that their overhead is the cost.",
    .finds =
        "This rule finds a line that makes at least 2,000 copies or memsets of up to 64 KiB. "
        "Copies that block count if eight or more come in a row. Its gain is the idle time between "
        "the copies, and a microsecond of the GPU's time for each. It is a warning if the fix "
        "would give back at least the `gain` threshold (5%) of the time in which the loop runs.",
    .why = "A copy costs the host and the GPU a few microseconds, whatever its size. In that time, "
           "PCIe could have carried 100 KiB. So a thousand copies of 256 bytes take hundreds of "
           "times as long as one copy of all the data.",
    .fix = "Gather the pieces into one pinned buffer, and copy that. If they must stay apart, "
           "`cudaMemcpyBatchAsync` takes them all in one call, and on the GPU one kernel can move "
           "or clear them all. In PyTorch, join them with `torch.cat` or `torch.stack`, or select "
           "them with an index tensor, and copy once.",
    .quiet =
        "The rule stays quiet if the copies cost under 1%, as when they run beside another "
        "stream's kernels, about those inside a graph, and about those that a library such as "
        "cuBLAS makes for itself. A single small copy that the host waits "
        "for is left to `hidden-sync`, and so is `.item()`, however often it comes. A running "
        "process logs the warning once the copies have gone on for 2.5 s, and otherwise at exit.",
    .example_glob = "cache.py:112",
};
