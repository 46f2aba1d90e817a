/* The stacks and stalls that a report keeps. */
#pragma once

#include "analysis/run/stacks/evidence.h"

enum {
    MOST_STACK_ROWS = 512
};

struct stack_rows {
    struct stalls stalls;
    /* A frame with too little time is left out, and its caller has that time as its own. */
    struct stack_times times;
    uint64_t phase_ns[PHASE_COUNT]; /* of that idle time */
};

/* Release its times with stack_times_free. */
struct stack_rows stack_rows_of(const struct run *run);
/* Leaves out the frames with the least time, until there are at most `most`. */
void stack_times_prune(struct stack_times *times, size_t most);
/* The same for the same frames in any process. 0 for NULL. */
uint64_t id_of_stack(const struct stack *stack);
