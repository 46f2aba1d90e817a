/* A PTX instruction, reduced to what decides a branch or an address. */
#pragma once

#include "analysis/code/memory/access.h"

enum operation {
    OP_UNKNOWN, /* its results may be anything, in each lane */
    OP_EFFECT,  /* has no result */
    OP_PURE,    /* not evaluated, but equal operands give equal results */
    OP_VOTE,    /* one result for the whole warp */
    OP_SHUFFLE,
    OP_COMPARE,
    OP_SELECT,
    OP_LOAD_PARAMETER,
    OP_STORE_PARAMETER,
    OP_CALL,
    OP_BRANCH_TABLE,

    /* These end a basic block. */
    OP_BRANCH,
    OP_RETURN,
    OP_EXIT,
    OP_TRAP,

    /* These are evaluated, by integer_result. */
    OP_MOVE,
    OP_CONVERT,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_MINIMUM,
    OP_MAXIMUM,
    OP_ABSOLUTE,
    OP_NEGATE,
    OP_AND,
    OP_OR,
    OP_XOR,
    OP_NOT,
    OP_LOOKUP,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_FUNNEL,
    OP_EXTRACT,
    OP_INSERT,
    OP_PERMUTE,
    OP_COUNT_ONES,
    OP_COUNT_ZEROS,
    OP_REVERSE,
};

enum modifier {
    MOD_LESS = 1 << 0,
    MOD_EQUAL = 1 << 1,
    MOD_GREATER = 1 << 2,
    MOD_HIGH = 1 << 3,
    MOD_WIDE = 1 << 4,
    MOD_AND = 1 << 5,
    MOD_OR = 1 << 6,
    MOD_XOR = 1 << 7,
    MOD_LEFT = 1 << 8,
    MOD_CLAMP = 1 << 9,
    MOD_UNIFORM = 1 << 10,
    MOD_INDEXED = 1 << 11,
    MOD_PARAMETER = 1 << 12,
    MOD_PRIVATE = 1 << 13,    /* one address, but a value for each thread */
    MOD_REDUCING = 1 << 14,   /* a barrier with a result */
    MOD_ONE_THREAD = 1 << 15, /* meant to be issued by one thread for the rest */
    MOD_OTHER = 1 << 16,      /* one that the evaluation would get wrong: a float type, say */
};

enum double_use {
    DOUBLE_NONE,
    DOUBLE_FROM_FLOAT,
    DOUBLE_TO_FLOAT,
    DOUBLE_MOVE,
    DOUBLE_ARITHMETIC,
};

struct integer_type {
    uint8_t bits; /* 1 for a predicate */
    bool is_signed;
};

enum operand_kind {
    OPERAND_REGISTER,
    OPERAND_NUMBER,
    OPERAND_UNIFORM,      /* unknown, but the same for every thread */
    OPERAND_SYMBOL,       /* likewise: the address of the variable with this number */
    OPERAND_THREAD_INDEX, /* for these four, `number` is the axis */
    OPERAND_BLOCK_SIZE,
    OPERAND_BLOCK_INDEX,
    OPERAND_GRID_SIZE,
    OPERAND_LANE,
    OPERAND_LANE_MASK, /* `number` has MOD_LESS, MOD_EQUAL and MOD_GREATER */
};

struct operand {
    enum operand_kind kind;
    bool negated;
    bool is_double; /* a constant of that type, other than 0 */
    uint64_t number;
};

/* All zero without -lineinfo. */
struct source_line {
    int file, line;
};

struct instruction {
    enum operation operation;
    unsigned modifiers;
    struct integer_type type, source_type;
    bool guarded;
    bool needed; /* it is in the slice */
    struct operand guard;
    int first_operand, results, sources; /* results come first */
    int target;                          /* of a branch: an instruction */
    int cost;                            /* roughly, in machine instructions */
    int argument;                        /* that it loads, counted from 1; or 0 */
    struct access access;
    enum double_use double_use;
    struct source_line place;
    const char *text;
};

static inline bool ends_block(const struct instruction *instruction)
{
    return instruction->operation >= OP_BRANCH && instruction->operation <= OP_TRAP;
}

/* Fills in what the mnemonic says. */
void instruction_decode(struct instruction *instruction, struct span mnemonic);
bool special_register(struct span name, struct operand *operand);
