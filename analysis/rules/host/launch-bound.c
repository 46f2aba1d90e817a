#include <inttypes.h>

#include "analysis/rules/advice.h"
#include "analysis/rules/rule.h"
#include "analysis/run/call_names.h"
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

/* Of the waits that come throughout the run; NULL if none does. */
static const struct site *most_frequent_wait(const struct run *run)
{
    const struct site *wait = NULL;
    uint64_t most = 0;
    for (const struct claim *claim = run->watch.claims.table; claim; claim = claim->hh.next) {
        const struct line_account *line = account_of_claim(run, claim);
        if (claim->key.kind != CLAIM_WAIT || !recurs_throughout(&run->account, line))
            continue;
        uint64_t returns = whole_loop_of(line).turns.returns;
        wait = returns > most ? claim->site : wait;
        most = longer(most, returns);
    }
    return wait;
}

/* A capture with a wait in it fails. */
static void add_wait_in_the_way(struct text *fix, const struct site *wait)
{
    if (!wait)
        return;
    const struct place *place = &wait->place;
    text_add(fix, "; a graph cannot hold the wait ");
    if (place->python_file)
        text_addf(fix, "at %s:%d", base_name(place->python_file), place->python_line);
    else
        text_addf(fix, "in %s", call_as_written(place).s);
    text_add(fix, ", so remove it or capture around it");
}

static void add_fix(struct text *fix, const struct run *run, const struct site *site)
{
    if (run->broken_captures && !run->graph_launches) {
        text_add(fix, "repair the graph capture that failed; see broken-capture");
        return;
    }
    bool is_jax = framework_for(run, site) == JAX;
    if (is_jax)
        text_add(fix, "do more in each call of a jitted function: move the loop into it "
                      "(jax.lax.scan or fori_loop)");
    else if (run->graph_kernels > run->launches)
        text_add(fix, "put more of each step into one CUDA graph");
    else
        text_addf(fix, "capture the loop in a CUDA graph%s, or fuse small kernels",
                  ADVICE(run, site, "",
                         [PYTORCH] =
                             " (torch.cuda.graph, or torch.compile with mode=\"reduce-overhead\")",
                         [CUPY] = " (cupy.cuda.Stream.begin_capture)"));
    offer_larger_batch(fix, run);
    add_wait_in_the_way(fix, is_jax ? NULL : most_frequent_wait(run));
}

static void say_tensor_loop(const struct idle_case *idle, struct wording *say)
{
    struct tensor_loop loop = idle->run->busy.tensor_loop;
    text_addf(&say->facts,
              ": a loop runs its operators on one tensor at a time, and makes %d%% of all launches",
              rounded_percent(loop.share));
    text_add(
        &say->fix,
        "replace the loop with torch._foreach_ operators, such as _foreach_lerp_ or _foreach_add_, "
        "which take whole lists of tensors");
    say->finding->subject.site = site_of_stack(loop.line);
    say->finding->gain.is_bound = true;
}

static void say_lines(const struct idle_case *idle, struct wording *say)
{
    struct stack_times times = stack_times_of(idle->run, idle->claim->subject);
    /* A loop over tensors has a finding of its own. */
    if (idle->run->busy.tensor_loop.line)
        stack_times_leave_out(&times, idle->run->busy.tensor_loop.line);
    struct evidence evidence = evidence_in(&times);
    stack_times_free(&times);
    text_add(&say->facts, evidence.lines[0].line ? "; of that time, the host spent " : "");
    add_line_shares(&say->facts, &evidence);
    const struct site *launcher = busiest_launcher(idle->run);
    add_fix(&say->fix, idle->run, launcher);
    say->finding->subject.site =
        evidence.lines[0].line ? site_of_stack(evidence.lines[0].line) : launcher;
}

static enum severity check(const struct idle_case *idle, struct wording *say)
{
    uint64_t kernels = longer(idle->loop->turns.kernels, 1);
    if (!claim_of_kind(idle, CLAIM_LAUNCHES) || !idle->run->kernels ||
        idle->loop->turns.launches < FLOOD_LAUNCHES)
        return SEVERITY_NONE;
    uint64_t in_loop = scaled(kernels, idle->run->busy.tensor_loop.share);
    say->finding->count = idle->is_tensor_loop ? in_loop : kernels - in_loop;
    text_addf(&say->facts, "%" PRIu64 " short kernels each left the GPU idle for about %s",
              say->finding->count, word_duration(idle->loop->loss.ns / kernels).s);
    text_add(&say->cost, "the GPU waits for the host to issue the next launch");
    (idle->is_tensor_loop ? say_tensor_loop : say_lines)(idle, say);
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
        "for most of that time. "
        "The milliseconds in which PyTorch's optimiser gathers its tensors count too. "
        "A loop of yours that runs PyTorch's elementwise operators on many tensors of several "
        "sizes, and makes a quarter of the launches or more, gets a finding of its own. Its gain "
        "is modelled, as its share of the pauses and the 2 us that even the shortest kernel takes. "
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
        "the tensor that was captured. A capture fails if the host waits in it, as `.item()` does, "
        "so the finding names such a wait if the loop has one. Replace a loop over tensors with "
        "`torch._foreach_` operators. In JAX, put the whole step under `jax.jit`, and a loop of "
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
