#include <stdlib.h>

#include "analysis/rules/code_case.h"

#define GRAVE_LOSS 0.2
#define NOTABLE_LOSS 0.01

/* What a register has been given, by any instruction. */
enum source {
    FROM_FLOAT = 1,
    FROM_CONSTANT = 2,
    FROM_ELSEWHERE = 4,
};

/* The code of one loop, without its inner loops; or the code outside all loops. */
struct region {
    double cycles;
    bool narrows;
    double slip_runs; /* of its most frequent operation between a float and a double constant */
    struct source_line slip;
};

/* For one warp's instruction. Only the GPUs for data centres have many units for doubles. */
static double cycles_of(const struct instruction *instruction, int gpu)
{
    bool is_fast = gpu == 60 || gpu == 70 || gpu == 80 || gpu == 90 || gpu == 100;
    if (instruction->double_use == DOUBLE_ARITHMETIC)
        return instruction->cost * (is_fast ? 0.5 : 16);
    bool converts =
        instruction->double_use == DOUBLE_FROM_FLOAT || instruction->double_use == DOUBLE_TO_FLOAT;
    return !converts ? 0 : is_fast ? 2 : 16;
}

static uint8_t *find_sources(const struct program *program)
{
    uint8_t *sources = ZEROED(uint8_t, program->variables.count);
    for (int i = 0; i < program->instructions.count; i++) {
        const struct instruction *one = &program->instructions.items[i];
        const struct operand *operands = operands_of(program, one);
        if (one->results != 1 || !one->sources || operands[0].kind != OPERAND_REGISTER)
            continue;
        bool is_constant = one->double_use == DOUBLE_MOVE && operands[1].is_double;
        sources[operands[0].number] |= one->double_use == DOUBLE_FROM_FLOAT ? FROM_FLOAT
                                       : is_constant                        ? FROM_CONSTANT
                                                                            : FROM_ELSEWHERE;
    }
    return sources;
}

/* A sum that is kept in a double on purpose has floats in it too, but no constant. */
static bool is_slip(const struct program *program, const struct instruction *instruction,
                    const uint8_t *sources)
{
    const struct operand *operands = operands_of(program, instruction) + instruction->results;
    bool has_float = false;
    bool has_constant = false;
    for (int i = 0; instruction->double_use == DOUBLE_ARITHMETIC && i < instruction->sources; i++) {
        int source = operands[i].kind == OPERAND_REGISTER ? sources[operands[i].number] : 0;
        has_float |= source == FROM_FLOAT;
        has_constant |= source == FROM_CONSTANT || operands[i].is_double;
    }
    return has_float && has_constant;
}

static void add_block(struct region *region, const struct code_case *code, int at,
                      const uint8_t *sources)
{
    const struct program *program = code->flow->program;
    double runs = code->traffic->runs[at].all;
    for (int i = code->flow->blocks[at].first; i < code->flow->blocks[at].end; i++) {
        const struct instruction *instruction = &program->instructions.items[i];
        region->cycles += runs * cycles_of(instruction, code->launch->gpu);
        region->narrows |= instruction->double_use == DOUBLE_TO_FLOAT;
        if (runs > region->slip_runs && is_slip(program, instruction, sources)) {
            region->slip_runs = runs;
            region->slip = instruction->place;
        }
    }
}

static void describe(struct code_case *code, struct source_line place, double loss)
{
    struct wording say =
        code_finding(code, place, loss >= GRAVE_LOSS ? SEVERITY_WARNING : SEVERITY_NOTE);
    code_name_place(&say, "expression");
    text_add(&say.facts, " turns a float into a double for a constant, and the result back");
    text_addf(&say.cost, "about %s%% of the kernel's time on sm_%d (modelled)",
              word_decimal(loss * 100, 0).s, code->launch->gpu);
    text_add(&say.fix,
             "write the kernel's constants as floats, as 0.5f for 0.5, and call the float "
             "functions, as powf for pow; this changes the rounding");
    say.finding->loss = loss;
}

/* The same slip is usually on many lines, so the costliest loop speaks for the kernel. */
static void judge(struct code_case *code, const struct region *regions, int count)
{
    struct workload whole = code->traffic->workload;
    struct workload needless = {0};
    const struct region *worst = NULL;
    for (const struct region *region = regions; region < regions + count; region++) {
        whole.cycles[WORK_DOUBLES] += region->cycles;
        if (!region->narrows || region->slip_runs <= 0)
            continue;
        needless.cycles[WORK_DOUBLES] += region->cycles;
        worst = !worst || region->cycles > worst->cycles ? region : worst;
    }
    double loss = workload_saving(whole, &needless);
    if (worst && loss >= NOTABLE_LOSS)
        describe(code, worst->slip, loss);
}

static void check(struct code_case *code)
{
    const struct flow *flow = code->flow;
    if (!code->traffic)
        return;
    uint8_t *sources = find_sources(flow->program);
    struct region *regions = ZEROED(struct region, flow->count + 1);
    for (int at = 0; at < flow->count; at++)
        add_block(&regions[flow->blocks[at].loop - NOWHERE], code, at, sources);
    judge(code, regions, flow->count + 1);
    free(regions);
    free(sources);
}

const struct rule double_in_float_rule = {
    .name = "double-in-float",
    .checks = {CHECK(code, check)},
    .summary = "A constant such as 0.5 makes float arithmetic run in double precision.",
    .finds = "This rule finds a float that is converted to a double to meet a double constant, "
             "where the result is converted back. It is a warning if that is modelled to take a "
             "fifth of the kernel's time, on the GPU that ran it or that it was built "
             "for.\n" CODE_RULE_FINDS,
    .why = "In C++, `0.5` is a double, and so is `x * 0.5`. On an H100 each conversion takes as "
           "long as eight float operations. On most other GPUs, so much fewer units handle doubles "
           "that each step takes as long as 64.",
    .fix = "Write `0.5f`, and call `powf` or `expf`. The result is rounded differently. Fix all of "
           "the kernel's constants, since the finding names only the costliest line.",
    .quiet =
        "A sum that is kept in a double, and a result that stays a double, are taken to be "
        "meant. In a kernel that mostly waits for memory, the finding is a note. " CODE_RULE_SKIPS,
    .example_glob = "decay",
};
