#include "analysis/code/values.h"

#include "analysis/base/hash.h"
#include "analysis/code/integers.h"

enum {
    /* Variables are taken to lie apart, and to be aligned. */
    SYMBOL_SPACING = 1 << 18
};

static uint64_t trial_guess(const struct trial *trial, uint64_t which)
{
    return trial->guess + (trial->varied ? hash_mix(which) % 512 * 2 : 0);
}

static void fill(struct value *value, uint64_t number)
{
    for (int lane = 0; lane < WARP_SIZE; lane++)
        value->in[lane] = number;
}

lanes value_true(const struct value *value, lanes active)
{
    lanes set = 0;
    for (int lane = 0; lane < WARP_SIZE; lane++)
        set |= (lanes)(value->in[lane] & 1) << lane;
    return set & active & ~value->unknown & ~value->undecided;
}

static lanes value_false(const struct value *value, lanes active)
{
    return active & ~value_true(value, active) & ~value->unknown & ~value->undecided;
}

void value_negate(struct value *value)
{
    for (int lane = 0; lane < WARP_SIZE; lane++)
        value->in[lane] = ~value->in[lane] & 1;
}

static uint32_t along(struct dim dim, uint64_t axis)
{
    return axis == 0 ? dim.x : axis == 1 ? dim.y : dim.z;
}

static struct dim grid_of(const struct trial *trial)
{
    return trial->arguments ? trial->arguments->grid : (struct dim){0};
}

static struct dim thread_index(uint32_t thread, struct dim block, bool swapped)
{
    uint32_t z = thread / block.x / block.y;
    return swapped ? (struct dim){thread / block.y % block.x, thread % block.y, z}
                   : (struct dim){thread % block.x, thread / block.x % block.y, z};
}

static uint64_t number_in_lane(const struct warp *warp, const struct operand *operand, int lane)
{
    struct dim block = warp->block;
    uint32_t thread = (uint32_t)(warp->first_thread + lane);
    uint32_t own = 1U << lane;
    switch (operand->kind) {
    case OPERAND_THREAD_INDEX:
        return along(thread_index(thread, block, warp->trial.swapped), operand->number);
    case OPERAND_GRID_SIZE:
        return along(grid_of(&warp->trial), operand->number);
    case OPERAND_BLOCK_SIZE:
        return along(block, operand->number);
    case OPERAND_BLOCK_INDEX:
        return along(warp->trial.block_index, operand->number);
    case OPERAND_LANE:
        return (uint64_t)lane;
    default:
        return (operand->number & MOD_LESS ? own - 1 : 0) |
               (operand->number & MOD_EQUAL ? own : 0) |
               (operand->number & MOD_GREATER ? ~(own | (own - 1)) : 0);
    }
}

void value_of_operand(struct value *value, const struct warp *warp, const struct operand *operand,
                      uint64_t which)
{
    bool is_symbol = operand->kind == OPERAND_SYMBOL;
    *value =
        (struct value){.guessed = operand->kind == OPERAND_UNIFORM || is_symbol ||
                                  (operand->kind == OPERAND_GRID_SIZE && !grid_of(&warp->trial).x)};
    if (is_symbol && warp->trial.arguments)
        fill(value, (which + 1) * SYMBOL_SPACING);
    else if (value->guessed || operand->kind == OPERAND_NUMBER)
        fill(value, value->guessed ? trial_guess(&warp->trial, which) : operand->number);
    else
        for (int lane = 0; lane < WARP_SIZE; lane++)
            value->in[lane] = number_in_lane(warp, operand, lane);
}

static bool is_uniform(const struct value *value, lanes active)
{
    if ((value->unknown | value->undecided) & active)
        return (value->undecided & active) == active;
    uint64_t first = value->in[first_lane(active)];
    for (lanes rest = active; rest; rest &= rest - 1)
        if (value->in[first_lane(rest)] != first)
            return false;
    return true;
}

static bool is_constant(const struct value *value, lanes active)
{
    return !value->guessed && is_uniform(value, active);
}

static bool all_uniform(const struct evaluation *evaluation)
{
    for (int i = 0; i < evaluation->instruction->sources; i++)
        if (!is_uniform(&evaluation->sources[i], evaluation->active))
            return false;
    return true;
}

static void guess(struct value *result, const struct evaluation *evaluation, int which)
{
    const struct trial *trial = &evaluation->warp->trial;
    const struct instruction *instruction = evaluation->instruction;
    /* What one block reads from memory, another need not. */
    uint64_t copies = trial->arguments && instruction->access.space ? 1 + trial->block_index.x : 1;
    result->guessed = true;
    fill(result,
         copies * trial_guess(trial, (uint64_t)instruction->first_operand + (uint64_t)which));
}

static void evaluate_pure(struct value *result, const struct evaluation *evaluation, int which)
{
    const struct instruction *instruction = evaluation->instruction;
    const struct trial *trial = &evaluation->warp->trial;
    const struct known_arguments *known = trial->arguments ? trial->arguments : trial->switches;
    if (known && instruction->argument && known->given >> (instruction->argument - 1) & 1)
        fill(result,
             integer_as((uint64_t)known->values[instruction->argument - 1], instruction->type));
    else if (all_uniform(evaluation))
        guess(result, evaluation, which);
    else
        result->unknown = ALL_LANES;
}

/*
 * What an argument does to an index by masking, scaling or dividing it can be nothing, though
 * n + 7 is 0 in no trial. So there the trial value stands for the whole operand.
 */
static bool takes_trial_value(const struct evaluation *evaluation, int source)
{
    enum operation operation = evaluation->instruction->operation;
    const struct value *value = &evaluation->sources[source];
    return source < 2 && evaluation->instruction->sources >= 2 && operation >= OP_MULTIPLY &&
           !evaluation->warp->trial.varied && !evaluation->warp->trial.arguments &&
           value->guessed && is_uniform(value, evaluation->active) &&
           !is_uniform(&evaluation->sources[!source], evaluation->active);
}

static bool evaluate_lane(struct value *result, const struct evaluation *evaluation, int lane,
                          const bool replaced[MAX_SOURCES])
{
    const struct instruction *instruction = evaluation->instruction;
    uint64_t in[MAX_SOURCES] = {0};
    for (int i = 0; i < instruction->sources; i++)
        in[i] = replaced[i] ? evaluation->warp->trial.guess : evaluation->sources[i].in[lane];
    /* A division by a trial's 0 is the trial's fault, and must not make the result unknown. */
    return integer_result(instruction, in, &result->in[lane]) || result->guessed;
}

static void evaluate_integer(struct value *result, const struct evaluation *evaluation)
{
    const struct value *sources = evaluation->sources;
    int count = evaluation->instruction->sources;
    for (int i = 0; i < count; i++) {
        result->unknown |= sources[i].unknown | sources[i].undecided;
        result->guessed |= sources[i].guessed;
    }
    bool uniform = !(result->unknown & evaluation->active) && all_uniform(evaluation);
    bool replaced[MAX_SOURCES] = {false};
    for (int i = 0; i < count && !uniform; i++)
        replaced[i] = takes_trial_value(evaluation, i);
    for (lanes rest = evaluation->active & ~result->unknown; rest; rest &= rest - 1) {
        int lane = first_lane(rest);
        if (!evaluate_lane(result, evaluation, lane, replaced)) {
            result->unknown |= 1U << lane;
        } else if (uniform) {
            fill(result, result->in[lane]);
            return;
        }
    }
}

/* One known operand can settle an `and` or an `or`, whatever the other is. */
static void combine(struct value *result, const struct value *other, unsigned how)
{
    lanes a = value_true(result, ALL_LANES);
    lanes b = value_true(other, ALL_LANES);
    lanes settled = how & MOD_AND  ? value_false(result, ALL_LANES) | value_false(other, ALL_LANES)
                    : how & MOD_OR ? a | b
                                   : 0;
    lanes holds = how & MOD_AND ? a & b : how & MOD_OR ? a | b : a ^ b;
    lanes undecided = result->undecided | other->undecided;
    result->unknown = (result->unknown | other->unknown) & ~settled;
    /* After an xor, the undecided lanes need not agree with each other. */
    if (how & MOD_XOR && holds & undecided && ~holds & undecided)
        result->unknown |= undecided;
    result->undecided = undecided & ~settled & ~result->unknown;
    for (int lane = 0; lane < WARP_SIZE; lane++)
        result->in[lane] = holds >> lane & 1;
}

static void evaluate_logic(struct value *result, const struct evaluation *evaluation)
{
    enum operation operation = evaluation->instruction->operation;
    *result = evaluation->sources[0];
    if (operation == OP_NOT)
        value_negate(result);
    else if (evaluation->instruction->sources > 1)
        combine(result, &evaluation->sources[1],
                operation == OP_AND  ? MOD_AND
                : operation == OP_OR ? MOD_OR
                                     : MOD_XOR);
}

/*
 * An index that is ordered against an argument is a bounds check: it splits only the warp at the
 * edge, so it counts as undecided. So does any other test of a guess that the lanes agree on.
 */
static void evaluate_comparison(struct value *result, const struct evaluation *evaluation,
                                int which)
{
    const struct instruction *instruction = evaluation->instruction;
    const struct value *a = &evaluation->sources[0];
    const struct value *b = &evaluation->sources[1];
    unsigned wanted = instruction->modifiers;
    struct integer_type type = instruction->type;
    for (int lane = 0; lane < WARP_SIZE; lane++)
        result->in[lane] = ((integer_order(a->in[lane], b->in[lane], type) & wanted) != 0) != which;
    int first = first_lane(evaluation->active);
    result->margin = (int64_t)(integer_as(a->in[first], type) - integer_as(b->in[first], type));
    result->unknown = a->unknown | b->unknown;
    bool ordered = !(wanted & MOD_LESS) != !(wanted & MOD_GREATER);
    bool bounds =
        ordered && !is_constant(a, evaluation->active) && !is_constant(b, evaluation->active);
    if ((a->guessed || b->guessed) && (bounds || is_uniform(result, evaluation->active)))
        result->undecided = ~result->unknown;
    if (instruction->sources > 2)
        combine(result, &evaluation->sources[2], wanted);
}

/* An undecided choice between values that differ alike in every lane is again a guess. */
static void evaluate_selection(struct value *result, const struct evaluation *evaluation)
{
    const struct value *a = &evaluation->sources[0];
    const struct value *b = &evaluation->sources[1];
    const struct value *test = &evaluation->sources[2];
    lanes open = test->undecided & evaluation->active;
    lanes first = value_true(test, ALL_LANES) | open;
    lanes second = ~first | open;
    lanes chosen = evaluation->warp->trial.earlier ? first : first & ~open;
    struct value difference = {0};
    for (int lane = 0; lane < WARP_SIZE; lane++) {
        difference.in[lane] = a->in[lane] - b->in[lane];
        result->in[lane] = (chosen >> lane & 1 ? a : b)->in[lane];
    }
    result->guessed = open || a->guessed || b->guessed;
    result->unknown = test->unknown | (a->unknown & first) | (b->unknown & second);
    if (open && !is_uniform(&difference, open))
        result->unknown |= open;
}

/* A broadcast is how code tells the compiler that a warp's index is uniform. */
static void evaluate_shuffle(struct value *result, const struct evaluation *evaluation)
{
    const struct value *sources = evaluation->sources;
    lanes active = evaluation->active;
    bool whole_warp =
        is_constant(&sources[2], active) && sources[2].in[first_lane(active)] == WARP_SIZE - 1;
    if (is_uniform(&sources[0], active))
        *result = sources[0];
    else if (evaluation->instruction->modifiers & MOD_INDEXED && whole_warp &&
             is_uniform(&sources[1], active))
        guess(result, evaluation, 0);
    else
        result->unknown = ALL_LANES;
}

/* Vector forms, and damaged instructions, have other numbers of operands than those evaluated. */
static enum operation operation_of(const struct instruction *instruction, int which)
{
    enum operation operation = instruction->operation;
    int sources = instruction->sources;
    if (operation == OP_COMPARE)
        return sources >= 2 && which < 2 ? operation : OP_UNKNOWN;
    if (operation == OP_SELECT || operation == OP_SHUFFLE)
        return sources >= 3 && which == 0 ? operation : OP_UNKNOWN;
    if (operation < OP_MOVE)
        return operation;
    int most = operation == OP_MOVE ? 1 : MAX_SOURCES;
    return instruction->results == 1 && sources >= 1 && sources <= most ? operation : OP_PURE;
}

void value_evaluate(struct value *result, const struct evaluation *evaluation, int which)
{
    enum operation operation = operation_of(evaluation->instruction, which);
    *result = (struct value){0};
    if (operation >= OP_MOVE && evaluation->instruction->type.bits == 1)
        evaluate_logic(result, evaluation);
    else if (operation >= OP_MOVE)
        evaluate_integer(result, evaluation);
    else if (operation == OP_COMPARE)
        evaluate_comparison(result, evaluation, which);
    else if (operation == OP_SELECT)
        evaluate_selection(result, evaluation);
    else if (operation == OP_SHUFFLE)
        evaluate_shuffle(result, evaluation);
    else if (operation == OP_PURE)
        evaluate_pure(result, evaluation, which);
    else if (operation == OP_VOTE)
        guess(result, evaluation, which);
    else
        result->unknown = ALL_LANES;
}
