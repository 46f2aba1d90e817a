/* The longest idle gaps of a run's loops, which averages would hide. */
#pragma once

#include "analysis/run/stacks/tree.h"

enum {
    KEPT_STALLS = 8
};

struct stall {
    uint64_t at, ns;  /* when it began, and the GPU's idle time in it */
    uint64_t kernels; /* that the run had issued */
    int gpu;
    struct stack *stack; /* that holds the most of it; may be NULL */
    uint64_t stack_ns;
};

/* All zero is empty. */
struct stalls {
    struct stall latest; /* it counts only once more kernels have followed it */
    size_t count;
    struct stall rows[KEPT_STALLS]; /* the longest first */
};

/* Gaps with no kernel between them, such as those between a checkpoint's copies, are one stall. */
void stalls_add(struct stalls *stalls, struct stall gap);
/*
 * Those since `from` that stand out: each is longer than `least_ns`. `kernels`
 * is the run's count now.
 */
struct stalls stalls_of_note(const struct stalls *stalls, uint64_t kernels, uint64_t from,
                             uint64_t least_ns);
