#include <inttypes.h>

#include "analysis/rules/advice.h"
#include "analysis/rules/rule.h"
#include "analysis/run/kernels/owners.h"
#include "analysis/run/stacks/evidence.h"

enum {
    /* Fewer than this are set-up, or too few for a graph to pay for its capture. */
    FLOOD_LAUNCHES = 500
};

/* Where the gaps between short launches end most often; NULL if that is not known. */
static const struct site *busiest_launcher(const struct run *run)
{
    const struct site *busiest = NULL;
    uint64_t most = 0;
    for (const struct claim *claim = run->watch.claims.table; claim; claim = claim->hh.next) {
        uint64_t gaps = claim->site ? account_of_claim(run, claim)->tally.gaps.short_ones : 0;
        busiest = gaps > most ? claim->site : busiest;
        most = longer(most, gaps);
    }
    return busiest;
}

/* The line runs operators itself, and has not been seen to run PyTorch's kernel for many tensors.
 */
static bool could_use_foreach(const struct run *run, const struct evidence *evidence)
{
    const struct stack *line = evidence->lines[0].line;
    if (!line || evidence->library || run->framework != PYTORCH)
        return false;
    for (const struct kernel *kernel = run->kernels; kernel; kernel = kernel->next)
        if (kernel->role == ROLE_OPTIMISER && is_at_site(line, kernel->site))
            return false;
    return true;
}

static void add_fix(struct text *fix, const struct run *run, const struct site *site,
                    const struct evidence *evidence)
{
    if (run->broken_captures && !run->graph_launches) {
        text_add(fix, "repair the graph capture that failed; see broken-capture");
        return;
    }
    if (framework_for(run, site) == JAX)
        text_add(fix, "do more in each call of a jitted function: move the loop into it "
                      "(jax.lax.scan or fori_loop)");
    else if (run->graph_kernels > run->launches)
        text_add(fix, "put more of each step into one CUDA graph");
    else
        text_addf(fix, "capture the loop in a CUDA graph%s, or fuse small kernels%s",
                  ADVICE(run, site, "",
                         [PYTORCH] =
                             " (torch.cuda.graph, or torch.compile with mode=\"reduce-overhead\")",
                         [CUPY] = " (cupy.cuda.Stream.begin_capture)"),
                  could_use_foreach(run, evidence) ? " (torch._foreach_* for a loop over tensors)"
                                                   : "");
    offer_larger_batch(fix, run);
}

static enum severity check(const struct idle_case *idle, struct wording *say)
{
    const struct run *run = idle->run;
    uint64_t kernels = longer(idle->loop->turns.kernels, 1);
    if (!claim_of_kind(idle, CLAIM_LAUNCHES) || !run->kernels ||
        idle->loop->turns.launches < FLOOD_LAUNCHES)
        return SEVERITY_NONE;
    text_addf(&say->facts, "%" PRIu64 " short kernels each left the GPU idle for about %s", kernels,
              word_duration(idle->loop->loss.ns / kernels).s);
    text_add(&say->cost, "the GPU waits for the host to issue the next launch");
    struct stack_times times = stack_times_of(run, idle->claim->subject);
    struct evidence evidence = evidence_in(&times);
    stack_times_free(&times);
    text_add(&say->facts, evidence.lines[0].line ? "; of that time, the host spent " : "");
    add_line_shares(&say->facts, &evidence);
    const struct site *launcher = busiest_launcher(run);
    add_fix(&say->fix, run, launcher, &evidence);
    say->finding->subject.site =
        evidence.lines[0].line ? site_of_stack(evidence.lines[0].line) : launcher;
    say->finding->count = kernels;
    return SEVERITY_WARNING;
}

const struct rule launch_bound_rule = {
    .name = "launch-bound",
    .checks = {CHECK(idle, check)},
    .rests_on_timing = true,
    .names_no_call = true,
    .summary = "Many kernels each end sooner than the host can launch the next.",
    .finds =
        "This rule finds a loop of at least 500 launches in which the GPU keeps running out of "
        "work for a moment, because the host is still issuing the next launch. Its gain is "
        "the sum of those short pauses, and its place is the line of yours that issues launches "
        "for "
        "most of that time. "
        "It is a warning if the fix would give back at least the `gain` threshold (5%) of the "
        "time in which the loop runs.",
    .why = "Each launch costs the host some microseconds, and more through a Python framework. "
           "When the kernels are shorter than that, the GPU spends most of its time waiting for "
           "the host. Faster kernels, more streams or a faster GPU then gain nothing.",
    .fix =
        "Capture the loop in a CUDA graph once, and replay it with a single call. Or fuse small "
        "kernels, or use a larger batch so that each kernel does more. In PyTorch, capture with "
        "`torch.cuda.graph`, or use `torch.compile(model, mode=\"reduce-overhead\")`, which both "
        "fuses and captures. A graph replays the same addresses, so copy each new input into "
        "the tensor that was captured. In JAX, put the whole step under `jax.jit`, and a loop of "
        "short steps inside it, with `jax.lax.scan` or `jax.lax.fori_loop`.",
    .quiet =
        "The rule stays quiet if the pauses cost under 1%, and is a note if they cost less than "
        "the "
        "threshold or are part of set-up. Longer pauses are left to `gpu-starved`, and those after "
        "a "
        "wait to the rule about that wait. It is not checked with `WARPLINT_TIMING=0`. A running "
        "process logs the warning after 2.5 s of such launches, and otherwise at exit.",
    .example_glob = "*",
};
