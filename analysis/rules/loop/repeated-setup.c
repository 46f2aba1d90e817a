#include <inttypes.h>

#include "analysis/rules/advice.h"
#include "analysis/rules/rule.h"
#include "analysis/run/call_names.h"
#include "analysis/run/kernels/owners.h"

/* Warm-up can compile for minutes, but it ends. */
#define LONGEST_WARM_UP (120 * SECOND)

enum {
    MORE_THAN_WARM_UP = 500,
    /* An autotuner times each trial many times over. */
    STAMPS_A_TRIAL = 8,
};

static const struct setup {
    const char *what;
    struct advice fix;
} setups[RESOURCES] = {
    [RESOURCE_REGISTERED] = {"host memory is registered and unregistered",
                             {{"register the buffer once, or copy through one from cudaMallocHost",
                               [PYTHON] = "pin the buffer once, before the loop, and reuse it"}}},
    [RESOURCE_STREAM] = {"a stream is created and destroyed",
                         {{"create the streams once, before the loop, and reuse them"}}},
    [RESOURCE_EVENT] =
        {"events are created and destroyed",
         {{"create the events once, before the loop; an event can be recorded again"}}},
    [RESOURCE_EXECUTABLE] = {"a graph is instantiated and destroyed",
                             {{"keep the executable graph, and refresh it with cudaGraphExecUpdate",
                               [PYTHON] = "capture the graph once and replay it, copying each new "
                                          "input into the captured tensors"}}},
    [RESOURCE_MODULE] = {"a module is loaded", {{"load the module once, and keep its functions"}}},
};

static const struct setup of_handles = {
    "a library's handle or plan is made",
    {{"make it once, before the loop, and keep it",
      [PYTHON] = "keep the handle or plan; if the framework makes it, keep "
                 "the shapes the same from step to step"}}};

static const struct setup of_compiling = {
    "a kernel is compiled and loaded",
    {{"compile once and keep the module; pass values that change as kernel arguments",
      [PYTHON] = "pass values that change as arguments, not as constants or in the source",
      [PYTORCH] = "pass values that change as arguments, not as tl.constexpr or in the source; for "
                  "torch.compile, TORCH_LOGS=recompiles gives the cause",
      [JAX] = "call jax.jit once, outside the loop; pass values that change as arguments, and keep "
              "the shapes the same"}}};

static bool is_compiling(const struct tally *tally)
{
    return tally->setup.compiling_ns > tally->blocked_ns;
}

/* A program that has ended did so up to its last steps, or else it was warming up. */
static bool outlasts_warm_up(const struct idle_case *idle)
{
    struct turns all = whole_loop_of(idle->line).turns;
    uint64_t since = between(idle->claim->last.kernels, run_progress(idle->run));
    bool goes_on = since <= longer(all.kernels / 8, 2 * all.kernels / longer(all.returns, 1));
    return goes_on && (idle->is_over || idle->loop->turns.ns >= LONGEST_WARM_UP);
}

/* torch.compile times its kernels too, each time that it compiles, but loads all the forms first.
 */
static bool is_autotuning(const struct claim *claim)
{
    const struct made *made = &claim->made;
    uint64_t times = claim->returns + 2;
    return made->stamps >= STAMPS_A_TRIAL * (made->count - 1) && made->count * 2 < times * 3;
}

static enum severity severity_of(const struct idle_case *idle)
{
    const struct made *made = &idle->claim->made;
    const struct place *place = &made->site->place;
    bool is_kept = idle->line->tally.setup.freed * 2 < idle->line->tally.setup.made;
    if (made->resource != RESOURCE_MODULE || (place->entry && !is_kept)) {
        bool is_the_users = place->entry ? !is_deep_in_package(place) : place_is_the_users(place);
        return is_kept ? SEVERITY_NONE : is_the_users ? SEVERITY_WARNING : SEVERITY_NOTE;
    }
    if (is_autotuning(idle->claim))
        return SEVERITY_NONE;
    bool is_a_loop =
        outlasts_warm_up(idle) || (!is_kept && idle->loop->longest.returns >= MORE_THAN_WARM_UP);
    return is_a_loop ? SEVERITY_WARNING : SEVERITY_NONE;
}

static const struct setup *setup_of(const struct claim *claim, const struct tally *tally)
{
    const struct site *site = claim->made.site;
    if (site->entry_role)
        return &of_handles;
    return is_compiling(tally) ? &of_compiling : &setups[claim->made.resource];
}

static enum severity check(const struct idle_case *idle, struct wording *say)
{
    const struct claim *claim =
        claim_of_kind(idle, CLAIM_CODE) ? idle->claim : claim_of_kind(idle, CLAIM_SETUP);
    enum severity severity = claim && claim->made.site ? severity_of(idle) : SEVERITY_NONE;
    if (!severity)
        return SEVERITY_NONE;
    const struct place *place = &claim->made.site->place;
    const struct tally *tally = &idle->line->tally;
    const struct setup *chosen = setup_of(claim, tally);
    uint64_t times = whole_loop_of(idle->line).turns.returns;
    text_addf(&say->facts, "%s again and again, by %s", chosen->what, call_as_written(place).s);
    text_addf(&say->cost, "that has held up the host %" PRIu64 " times, for about %s each", times,
              word_duration((tally->blocked_ns + tally->setup.compiling_ns) / longer(times, 1)).s);
    text_add(&say->fix, advice_for(&chosen->fix, idle->run, claim->made.site));
    say->finding->subject.site = claim->made.site;
    say->finding->count = times;
    return severity;
}

const struct rule repeated_setup_rule = {
    .name = "repeated-setup",
    .checks = {CHECK(idle, check)},
    .summary = "A loop makes something again in each step that it should keep, such as a cuBLAS "
               "handle, a graph or a compiled kernel.",
    .finds = "This rule finds a loop that keeps making and destroying a library's handle or plan, "
             "an executable graph, a stream, an event, a module or a registration of host memory. "
             "It also finds one that keeps compiling kernels of the same names, as Triton, "
             "`torch.compile`, `jax.jit` and NVRTC do when a constant or a shape changes.\n"
             "The finding is at the line that makes the thing, and names your own call, such as "
             "`cublasCreate`. Its gain is the time for which the GPU idles during those calls and "
             "because of them. It is a warning if the fix would give back at least the `gain` "
             "threshold (5%) of the time in which the loop runs.",
    .why = "These calls are meant for start-up. A cuBLAS handle allocates device memory and waits "
           "for the whole GPU when it is destroyed, which takes far longer than a small matrix "
           "product. A new graph has to be uploaded at its first launch, and a compilation takes "
           "from ten milliseconds to many seconds.",
    .fix = "Make the thing once, before the loop, and keep it. Refresh an executable graph with "
           "`cudaGraphExecUpdate`. Pass a value that changes as an argument of the kernel, and not "
           "as a `tl.constexpr` or in the text of its source. For `torch.compile`, "
           "`TORCH_LOGS=recompiles` says what has changed. For `jax.jit`, pad inputs to a few "
           "fixed shapes.",
    .quiet = "The rule stays quiet about things that are made and then kept, such as one graph for "
             "each batch size. If there are ever more of them, `resource-leak` says so.\n"
             "Compilation is taken for warm-up unless it goes on to the end of the program, or for "
             "two minutes in one that is still running. It is taken for autotuning if each new "
             "kernel is timed with several pairs of events. The finding is a note if a framework "
             "makes the thing for its own ends.\n"
             "warplint recognises a library's call by the library's file. If you link cuBLAS "
             "statically, its handles get `alloc-churn` instead.",
    .example_glob = "solver.cu:12",
};
