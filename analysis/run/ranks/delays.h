/* The lines at which a rank's GPU idled the most, for the merge to hold against other ranks'. */
#pragma once

#include "analysis/run/run.h"

enum {
    KEPT_DELAYS = 4
};

/* All zero is empty. */
struct delays {
    size_t count;
    struct delay {
        struct stack *line; /* the innermost frame of the user's; may be NULL */
        enum host_cause cause;
        uint64_t ns;
    } rows[64];        /* the longest first */
    struct delay wait; /* the heaviest of those in a collective, which are not among the rows */
};

struct delays delays_of(const struct run *run);
/* The same in every process for one line and cause. */
uint64_t id_of_delay(const struct delay *delay);
/* "main (train.py:30) > collate (train.py:11) > [asleep]", or its end if there is too little room.
 */
void add_stack_words(struct text *out, const struct stack *stack);
