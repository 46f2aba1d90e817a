/* The stacks that the polls of one idle gap have seen, until the gap's end says whose time it is.
 */
#pragma once

#include "analysis/run/stacks/tree.h"
#include "analysis/time/profile.h"

enum {
    GAP_STACKS = 64
};

/* All zero is empty. */
struct stack_samples {
    size_t count;
    uint64_t random;
    struct stack_sample {
        struct stack *stack;
        uint64_t ns, polls;
    } rows[GAP_STACKS];
};

void samples_add(struct stack_samples *samples, struct stack *stack, uint64_t ns);
/*
 * Divides `ns` among the stacks in proportion, and returns how many rows of `parts` that fills.
 * Those seen within a CUDA call come first if `is_in_call`, and otherwise only if there is no
 * other.
 */
size_t samples_divide(const struct stack_samples *samples, uint64_t ns, bool is_in_call,
                      struct stack_sample parts[GAP_STACKS]);
/* Of the time that they stand for, 0..1. */
double samples_share(const struct stack_samples *samples, bool (*counts)(const struct stack *));
/* Moves those that do not stay into `others`. With no `stays`, all do. */
void samples_part(struct stack_samples *samples, struct stack_samples *others,
                  bool (*stays)(const struct stack *));
/* Forgets all but those seen within a CUDA call. */
void samples_keep_calls(struct stack_samples *samples);
