#include <math.h>
#include <stdlib.h>

#include "analysis/base/json.h"
#include "analysis/rules/code_case.h"

enum {
    /* Fewer lanes than this are those that a reduction has left. */
    CROWD = 16,
    /* The second-level cache updates one address about once in this many cycles, for all SMs. */
    CYCLES_AN_UPDATE = 3,
};

#define GRAVE_LOSS 0.2

static bool is_crowded(const struct code_case *code, int at)
{
    const struct access *access = &code->flow->program->instructions.items[at].access;
    const struct instruction_tally *tally = &code->traffic->tallies[at];
    return access->space == SPACE_GLOBAL && access->kind == ACCESS_ATOMIC && !access->is_combined &&
           !tally->on_data && !tally->has_other_address && tally->totals.requests > 0 &&
           tally->totals.lanes >= CROWD * tally->totals.requests;
}

/* A block that differs from the first in each dimension that the grid has. */
static struct instruction_tally *tally_elsewhere(struct code_case *code)
{
    struct trial trial = code->traffic->trial;
    struct dim grid = trial.arguments->grid;
    trial.block_index = (struct dim){grid.x != 1, grid.y != 1, grid.z != 1};
    return requests_tally(code->flow, code->launch->block, trial, NULL, &code->steps);
}

static void describe(struct code_case *code, struct source_line place, double updates)
{
    uint64_t blocks = dim_volume(code->launch->arguments.grid);
    double rivals = blocks ? fmin((double)blocks, TYPICAL_SMS) : TYPICAL_SMS;
    struct workload waiting = {.cycles[WORK_MEMORY] = updates * rivals * CYCLES_AN_UPDATE};
    struct workload whole = code->traffic->workload;
    workload_add(&whole, &waiting, 1);
    double loss = workload_saving(whole, &waiting);
    struct wording say =
        code_finding(code, place, loss >= GRAVE_LOSS ? SEVERITY_WARNING : SEVERITY_NOTE);
    code_name_place(&say, "atomic");
    text_addf(&say.facts, " has the whole grid update one address, %s times for each block",
              word_decimal(updates, 0).s);
    text_addf(&say.cost, "the updates take turns, for about %s%% of the kernel's time (modelled)",
              word_decimal(loss * 100, 0).s);
    text_add(&say.fix, code_is_triton(code, place)
                           ? "reduce the block first, with tl.sum or tl.max, and make one update"
                           : "combine the values within each block first, with __shfl_down_sync or "
                             "cub::BlockReduce, and let one thread make the update");
    say.finding->loss = loss;
    json_put_decimal(&say.finding->figures, "updates_a_block", updates, 0);
}

/* One fix serves all of a kernel's sums, so the busiest instruction speaks for them. */
static void check(struct code_case *code)
{
    const struct program *program = code->flow->program;
    struct instruction_tally *elsewhere = NULL;
    int busiest = NOWHERE;
    double updates = 0;
    for (int at = 0; code->traffic && at < program->instructions.count; at++) {
        if (!is_crowded(code, at))
            continue;
        if (!elsewhere && !(elsewhere = tally_elsewhere(code)))
            return;
        const struct instruction_tally *own = code->traffic->tallies;
        if (!elsewhere[at].bytes || elsewhere[at].address != own[at].address)
            continue;
        updates += own[at].totals.lanes;
        busiest =
            busiest == NOWHERE || own[at].totals.lanes > own[busiest].totals.lanes ? at : busiest;
    }
    free(elsewhere);
    if (busiest != NOWHERE)
        describe(code, program->instructions.items[busiest].place, updates);
}

const struct rule contended_atomic_rule = {
    .name = "contended-atomic",
    .checks = {CHECK(code, check)},
    .summary = "Every thread of a grid updates the same address with an atomic.",
    .finds = "This rule finds an atomic on global memory in which at least half of each warp, in "
             "every block, updates the same address. It is a warning if waiting for that is "
             "modelled to take a fifth of the kernel's time.\n" CODE_RULE_FINDS,
    .why = "Updates of one address take turns, however many SMs the GPU has. A sum of a million "
           "floats becomes a million steps.",
    .fix = "Combine the values of each warp with `__shfl_down_sync`, or of each block with "
           "`cub::BlockReduce`, and let one thread update the total. A sum of floats is then "
           "rounded differently, and usually better.",
    .quiet = "The assembler combines the lanes of a warp itself for most atomics on 32-bit "
             "integers, so those get no finding. Nor does an atomic whose address, or whether it "
             "runs at all, depends on data, as in a histogram. " CODE_RULE_SKIPS,
    .example_glob = "sum*",
};
