/* Idle time by stack: a query of the profile. */
#pragma once

#include "analysis/run/run.h"

/* All zero if no stack has any, or memory is short. */
struct stack_times {
    uint64_t ns;                        /* of them all */
    uint64_t host_ns[HOST_CAUSE_COUNT]; /* the part that is the host's own code */
    size_t count;
    struct stack_time {
        struct stack *stack; /* NULL unless it has some time */
        uint64_t self_ns, total_ns;
    } * rows; /* by number */
};

/*
 * What the last judgement gives to one line and to those pooled with it. With NO_SUBJECT, all idle
 * time but start-up.
 */
struct stack_times stack_times_of(const struct run *run, unsigned subject);
/* Works out each row's total from the self times, and gives each caller its row. */
void stack_times_add_up(struct stack_times *times);
/* Takes out the stacks whose innermost line of the user's is `line`, but not from `host_ns`. */
void stack_times_leave_out(struct stack_times *times, const struct stack *line);
void stack_times_free(struct stack_times *times);

// NOLINTBEGIN(bugprone-macro-parentheses): `row` is a name that is being declared
#define FOR_EACH_STACK(row, times)                                                           \
    for (const struct stack_time *row = (times)->rows; row < (times)->rows + (times)->count; \
         row++)                                                                              \
        if (row->total_ns)
// NOLINTEND(bugprone-macro-parentheses)
