#include "analysis/code/instruction.h"

#include <stdlib.h>

#include "analysis/base/text.h"

/* Sorted by name. Moves cost nothing, since register allocation removes most of them. */
static const struct opcode {
    const char *name;
    enum operation operation;
    int cost;
    unsigned modifiers;
} opcodes[] = {
    {"abs", OP_ABSOLUTE, 1},
    {"activemask", OP_VOTE, 1},
    {"add", OP_ADD, 1},
    {"and", OP_AND, 1},
    {"bar", OP_EFFECT, 1},
    {"barrier", OP_EFFECT, 1},
    {"bfe", OP_EXTRACT, 1},
    {"bfi", OP_INSERT, 1},
    {"bfind", OP_PURE, 1},
    {"bra", OP_BRANCH, 1},
    {"brev", OP_REVERSE, 1},
    {"brx", OP_BRANCH_TABLE, 1},
    {"call", OP_CALL, 2},
    {"clz", OP_COUNT_ZEROS, 1},
    {"copysign", OP_PURE, 1},
    {"cos", OP_PURE, 2},
    {"cvt", OP_CONVERT, 1},
    {"cvta", OP_MOVE, 0},
    {"div", OP_DIVIDE, 8},
    {"ex2", OP_PURE, 2},
    {"exit", OP_EXIT, 0},
    {"fma", OP_PURE, 1},
    {"ld", OP_PURE, 1},
    {"ldu", OP_PURE, 1},
    {"lg2", OP_PURE, 2},
    {"lop3", OP_LOOKUP, 1},
    {"mad", OP_MULTIPLY, 1},
    {"mad24", OP_MULTIPLY, 1},
    {"max", OP_MAXIMUM, 1},
    {"min", OP_MINIMUM, 1},
    {"mov", OP_MOVE, 0},
    {"mul", OP_MULTIPLY, 1},
    {"mul24", OP_MULTIPLY, 1},
    {"nanosleep", OP_EFFECT, 1},
    {"neg", OP_NEGATE, 1},
    {"not", OP_NOT, 1},
    {"or", OP_OR, 1},
    {"popc", OP_COUNT_ONES, 1},
    {"prmt", OP_PERMUTE, 1},
    {"rcp", OP_PURE, 4},
    {"redux", OP_VOTE, 1},
    {"rem", OP_REMAINDER, 8},
    {"ret", OP_RETURN, 0},
    {"rsqrt", OP_PURE, 2},
    {"selp", OP_SELECT, 1},
    {"set", OP_PURE, 1},
    {"setp", OP_COMPARE, 1},
    {"shf", OP_FUNNEL, 1},
    {"shfl", OP_SHUFFLE, 1},
    {"shl", OP_SHIFT_LEFT, 1},
    {"shr", OP_SHIFT_RIGHT, 1},
    {"sin", OP_PURE, 2},
    {"slct", OP_PURE, 1},
    {"sqrt", OP_PURE, 6},
    {"st", OP_EFFECT, 1},
    {"sub", OP_SUBTRACT, 1},
    {"tanh", OP_PURE, 2},
    {"tcgen05", OP_UNKNOWN, 1, MOD_ONE_THREAD},
    {"tensormap", OP_EFFECT, 1, MOD_ONE_THREAD},
    {"testp", OP_PURE, 1},
    {"trap", OP_TRAP, 0},
    {"vote", OP_VOTE, 1},
    {"xor", OP_XOR, 1},
};

/* Sorted by name. */
static const struct suffix {
    const char *name;
    unsigned modifiers;
    struct integer_type type;
} suffixes[] = {
    {"and", MOD_AND},
    {"b16", 0, {16}},
    {"b32", 0, {32}},
    {"b64", 0, {64}},
    {"b8", 0, {8}},
    {"bulk", MOD_ONE_THREAD},
    {"cc", 0},
    {"clamp", MOD_CLAMP},
    {"eq", MOD_EQUAL},
    {"expect_tx", MOD_ONE_THREAD},
    {"ge", MOD_GREATER | MOD_EQUAL},
    {"gt", MOD_GREATER},
    {"hi", MOD_HIGH | MOD_GREATER},
    {"hs", MOD_GREATER | MOD_EQUAL},
    {"idx", MOD_INDEXED},
    {"l", MOD_LEFT},
    {"le", MOD_LESS | MOD_EQUAL},
    {"lo", MOD_LESS},
    {"local", MOD_PRIVATE},
    {"ls", MOD_LESS | MOD_EQUAL},
    {"lt", MOD_LESS},
    {"ne", MOD_LESS | MOD_GREATER},
    {"or", MOD_OR},
    {"param", MOD_PARAMETER},
    {"param::func", MOD_PARAMETER},
    {"pred", 0, {1}},
    {"r", 0},
    {"red", MOD_REDUCING},
    {"s16", 0, {16, true}},
    {"s32", 0, {32, true}},
    {"s64", 0, {64, true}},
    {"s8", 0, {8, true}},
    {"sync", 0},
    {"u16", 0, {16}},
    {"u32", 0, {32}},
    {"u64", 0, {64}},
    {"u8", 0, {8}},
    {"uni", MOD_UNIFORM},
    {"wide", MOD_WIDE},
    {"wrap", 0},
    {"xor", MOD_XOR},
};

static const struct {
    const char *name;
    struct operand operand;
} specials[] = {
    {"%tid.x", {OPERAND_THREAD_INDEX, .number = 0}},
    {"%tid.y", {OPERAND_THREAD_INDEX, .number = 1}},
    {"%tid.z", {OPERAND_THREAD_INDEX, .number = 2}},
    {"%ntid.x", {OPERAND_BLOCK_SIZE, .number = 0}},
    {"%ntid.y", {OPERAND_BLOCK_SIZE, .number = 1}},
    {"%ntid.z", {OPERAND_BLOCK_SIZE, .number = 2}},
    {"%ctaid.x", {OPERAND_BLOCK_INDEX, .number = 0}},
    {"%ctaid.y", {OPERAND_BLOCK_INDEX, .number = 1}},
    {"%ctaid.z", {OPERAND_BLOCK_INDEX, .number = 2}},
    {"%nctaid.x", {OPERAND_GRID_SIZE, .number = 0}},
    {"%nctaid.y", {OPERAND_GRID_SIZE, .number = 1}},
    {"%nctaid.z", {OPERAND_GRID_SIZE, .number = 2}},
    {"%laneid", {OPERAND_LANE}},
    {"%lanemask_eq", {OPERAND_LANE_MASK, .number = MOD_EQUAL}},
    {"%lanemask_lt", {OPERAND_LANE_MASK, .number = MOD_LESS}},
    {"%lanemask_le", {OPERAND_LANE_MASK, .number = MOD_LESS | MOD_EQUAL}},
    {"%lanemask_gt", {OPERAND_LANE_MASK, .number = MOD_GREATER}},
    {"%lanemask_ge", {OPERAND_LANE_MASK, .number = MOD_GREATER | MOD_EQUAL}},
    {"WARP_SZ", {OPERAND_NUMBER, .number = 32}},
};

static const char *const uniform_prefixes[] = {
    "%cluster", "%ncluster", "%warpid", "%nwarpid", "%smid",
    "%nsmid",   "%gridid",   "%envreg", "%dynamic", "%total_smem",
};

bool special_register(struct span name, struct operand *operand)
{
    for (size_t i = 0; i < COUNT_OF(specials); i++) {
        if (span_is(name, specials[i].name)) {
            *operand = specials[i].operand;
            return true;
        }
    }
    *operand = (struct operand){OPERAND_UNIFORM};
    for (size_t i = 0; i < COUNT_OF(uniform_prefixes); i++)
        if (span_starts(name, uniform_prefixes[i]))
            return true;
    return false;
}

/* A row of either table begins with its name. */
static int by_name(const void *key, const void *row)
{
    const struct span *word = key;
    const char *name = *(const char *const *)row;
    int order = strncmp(word->at, name, word->length);
    return order ? order : -(name[word->length] != '\0');
}

#define ROW_OF(table, word) bsearch(&(word), table, COUNT_OF(table), sizeof(*(table)), by_name)

static void add_suffix(struct instruction *instruction, struct span word)
{
    const struct suffix *suffix = ROW_OF(suffixes, word);
    instruction->modifiers |= suffix ? suffix->modifiers : MOD_OTHER;
    if (!suffix || !suffix->type.bits)
        return;
    instruction->source_type = suffix->type;
    if (!instruction->type.bits)
        instruction->type = suffix->type;
}

static enum operation refined(const struct instruction *instruction, struct span name)
{
    enum operation operation = instruction->operation;
    unsigned modifiers = instruction->modifiers;
    if (modifiers & MOD_PARAMETER && (span_is(name, "ld") || span_is(name, "st")))
        return operation == OP_EFFECT ? OP_STORE_PARAMETER : OP_LOAD_PARAMETER;
    if (modifiers & MOD_PRIVATE && operation == OP_PURE)
        return OP_UNKNOWN;
    if (modifiers & MOD_REDUCING && span_starts(name, "bar"))
        return OP_VOTE;
    /* It changes every address of a space alike. */
    if (span_is(name, "cvta") && instruction->type.bits)
        return operation;
    bool evaluated = operation >= OP_MOVE || operation == OP_COMPARE || operation == OP_SELECT;
    bool high_24 = modifiers & MOD_HIGH && name.length == strlen("mul24");
    if (evaluated && (modifiers & MOD_OTHER || !instruction->type.bits || high_24))
        return OP_PURE;
    return operation;
}

static enum double_use double_use_of(struct span mnemonic)
{
    if (span_ends(mnemonic, ".f64.f32"))
        return DOUBLE_FROM_FLOAT;
    if (span_ends(mnemonic, ".f32.f64"))
        return DOUBLE_TO_FLOAT;
    if (span_starts(mnemonic, "mov."))
        return span_ends(mnemonic, "64") ? DOUBLE_MOVE : DOUBLE_NONE;
    bool only_carries = access_decode(mnemonic).bytes || span_starts(mnemonic, "selp.");
    return span_ends(mnemonic, ".f64") && !only_carries ? DOUBLE_ARITHMETIC : DOUBLE_NONE;
}

void instruction_decode(struct instruction *instruction, struct span mnemonic)
{
    instruction->double_use = double_use_of(mnemonic);
    instruction->access = access_decode(mnemonic);
    struct span name = span_take_part(&mnemonic);
    const struct opcode *opcode = ROW_OF(opcodes, name);
    instruction->operation = opcode ? opcode->operation : OP_UNKNOWN;
    instruction->cost = opcode ? opcode->cost : 1;
    instruction->modifiers = opcode ? opcode->modifiers : 0;
    while (mnemonic.length)
        add_suffix(instruction, span_take_part(&mnemonic));
    instruction->operation = refined(instruction, name);
    if (span_is(name, "mul24") || span_is(name, "mad24"))
        instruction->source_type.bits = 24;
    if (instruction->modifiers & MOD_PARAMETER)
        instruction->cost = 0;
}
