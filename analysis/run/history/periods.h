/*
 * A run's course by the clock. It is counted second by second, and when there is no room for more,
 * the two neighbours that are most alike become one. So a week of steady work takes a few periods,
 * and a minute in which something else happened keeps its own.
 */
#pragma once

#include "analysis/run/stacks/tree.h"

enum {
    MOST_PERIODS = 192,
    /* These latest ones are never joined. */
    RECENT_PERIODS = 32,
    PERIOD_LINES = 4,
};

/* With several GPUs, the times are their sums. */
struct period {
    uint64_t from, to;
    uint64_t kernels;    /* that the host issued */
    uint64_t peak_ns;    /* that its products would take at the GPUs' peak rates */
    uint64_t most_bytes; /* that the process held on any one GPU */
    uint64_t busy_ns, idle_ns[IDLE_CAUSE_COUNT], host_ns[HOST_CAUSE_COUNT];
    /* The lines of the user's at which the GPU idled the most. */
    struct period_line {
        const struct stack *frame; /* NULL in a row that is free */
        enum host_cause cause;
        uint64_t ns;
    } lines[PERIOD_LINES];
};

/* All zero is empty. */
struct periods {
    size_t count;
    uint64_t bytes;      /* as of the last poll */
    struct period *rows; /* in order, each beginning where the one before ends */
};

void periods_add_busy(struct periods *periods, uint64_t from, uint64_t ns);
/* `stack` may be NULL. */
void periods_add_idle(struct periods *periods, uint64_t from, uint64_t ns, enum idle_cause cause,
                      const struct stack *stack);
/* Returns false, having taken nothing, before there is a period. */
bool periods_add_work(struct periods *periods, uint64_t at, uint64_t kernels, uint64_t peak_ns);
void periods_note_memory(struct periods *periods, uint64_t bytes);
/* Its busy and its idle time. */
uint64_t period_ns(const struct period *period);
