/*
 * What is known of a register in each lane of a warp.
 *
 * Arguments, and all else that is unknown but equal across the warp, get a trial value, and what
 * is computed from one is marked as guessed. A guess is never trusted to choose a path; it can only
 * show a split, which then has to recur with every other trial value.
 */
#pragma once

#include "analysis/code/instruction.h"
#include "analysis/gpu/fit.h"

/* A bit for each lane. */
typedef uint32_t lanes;

#define ALL_LANES UINT32_MAX

static inline int lane_count(lanes set)
{
    return __builtin_popcount(set);
}

static inline int first_lane(lanes set)
{
    return __builtin_ctz(set);
}

struct value {
    lanes unknown;   /* these depend on data */
    lanes undecided; /* of a predicate: true in all of these or in none, as an argument says */
    bool guessed;
    int64_t margin; /* of a comparison: how far apart its operands were */
    uint64_t in[WARP_SIZE];
};

enum {
    MAX_KNOWN_ARGUMENTS = 64
};

/* The integers among a kernel's arguments, by their place in its list. */
struct known_arguments {
    uint64_t given; /* a bit for each */
    int64_t values[MAX_KNOWN_ARGUMENTS];
    struct dim grid; /* of the same launch; all 0 if it is not known */
};

/* One choice of the things that a launch's shape leaves open. */
struct trial {
    struct dim block_index;
    uint64_t guess;
    bool varied;  /* each unknown gets a value of its own */
    bool earlier; /* of two values that an argument chooses between, take the one written first */
    const struct known_arguments *switches; /* for a trial of branches; may be NULL */
    /* Only in a trial of addresses, in which arithmetic on a guess is exact. */
    const struct known_arguments *arguments;
    bool swapped; /* neighbouring lanes differ in y, as if x and y had changed places */
};

struct warp {
    struct dim block;
    int first_thread;
    struct trial trial;
};

/* The lanes among `active` in which a predicate is known to hold. */
lanes value_true(const struct value *value, lanes active);
void value_negate(struct value *value);
/* For any operand but a register. `which` tells unknowns apart. */
void value_of_operand(struct value *value, const struct warp *warp, const struct operand *operand,
                      uint64_t which);

struct evaluation {
    const struct warp *warp;
    const struct instruction *instruction;
    const struct value
        *sources; /* `instruction->sources` of them, unless it is unknown or a vote */
    lanes active; /* not empty */
};

/* The result with index `which`, in the active lanes. */
void value_evaluate(struct value *result, const struct evaluation *evaluation, int which);
