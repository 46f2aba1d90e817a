/* Busy time by any property of its uses: the query behind the tables and the rules about it. */
#pragma once

#include "analysis/run/busy/uses.h"

/* Those with one key lie side by side, the heaviest first. All zero if memory is short. */
struct busy_parts {
    struct busy_part *parts;
    size_t count;
    /* One for each key, the heaviest first. */
    struct busy_sum {
        struct busy_part *parts;
        size_t count;
        double ns, launches;
    } * sums;
    size_t sum_count;
};

/*
 * The same for one function under one function of the user's, whatever their lines and callers. So
 * a warm-up and the loop after it are one place to fix. 0 for NULL.
 */
uint64_t key_of_function(const struct stack *frame);
/* `key_of` returns 0 for a part that is to be left out. */
struct busy_parts busy_parts_by(const struct run *run,
                                uint64_t (*key_of)(const struct busy_part *part));
void busy_parts_free(struct busy_parts *parts);

// NOLINTBEGIN(bugprone-macro-parentheses): `part` is a name that is being declared
#define FOR_EACH_PART(part, sum) \
    for (struct busy_part *part = (sum)->parts; part < (sum)->parts + (sum)->count; part++)
// NOLINTEND(bugprone-macro-parentheses)

/* The arithmetic of the products among them. */
double flop_in(const struct busy_sum *sum);
/* The mean time of one call, with all of its kernels; 0 if no first launch was picked. */
double time_of_call(const struct busy_sum *sum, const struct product *product);
