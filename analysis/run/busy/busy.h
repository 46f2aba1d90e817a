/* The part of a run's state that says what its GPUs' busy time is for. */
#pragma once

#include "analysis/run/busy/shape.h"
#include "analysis/run/stacks/tree.h"
#include "analysis/run/watch/watch.h"

/* What is known of a launch beside its kernel. It has no padding. */
struct origin {
    struct grid_group *group; /* NULL for a graph that is timed as a whole */
    struct stack *stack;      /* may be NULL */
    struct product *product;  /* may be NULL */
    uint32_t lead_up;         /* the groups of two launches before it; 0 if they are not counted */
    uint16_t leads;           /* it is its product's first launch */
    uint16_t follows;         /* it is elementwise, and so was the launch before it */
};

/* What is known of a thread's next launch. */
struct launcher {
    struct stack *stack;
    struct product *product;
    bool leads;
    const struct grid_group *last_captured;
    /* Its latest launch that was worth counting, and the one before that. */
    const struct grid_group *last_long, *before_last_long;
};

enum {
    /* A graph's nodes are told apart by this many of the latest launches that were captured. */
    KEPT_CAPTURES = 8192
};

/* After this long, a launch counts for about a third in the time of the last seconds. */
#define RECENT_NS (5 * SECOND)

struct busy {
    struct use *uses;
    struct product *products;
    struct launcher launchers[TRACKED_THREADS];
    struct origin *captures; /* a ring; NULL until one is needed */
    uint64_t captured;
    uint64_t aged_at;
    unsigned tied_uses; /* how many there were when the backward ones were last tied */
    bool has_debug_mode[DEBUG_MODES];
    double flop, peak_ns[MAX_GPUS];
    struct tensor_loop {
        struct stack *line; /* NULL if there is none */
        double share;       /* of all kernels */
        double kernel_ns;   /* the mean of its own */
    } tensor_loop;
};
