/* Takes the warps of one block through a kernel, as the hardware would: lanes part and rejoin. */
#pragma once

#include "analysis/code/branch_counts.h"

/*
 * Fills `totals`, whose array has an element for each block. Each instruction evaluated takes one
 * from *steps; returns false if they run out.
 */
bool walk_block(const struct flow *flow, struct dim block, struct trial trial,
                struct block_totals *totals, int64_t *steps);

/* One warp's load, store or atomic. */
struct request {
    int instruction, warp;
    lanes active;              /* not empty */
    const uint64_t *addresses; /* without the offset; NULL if they or the lanes depend on data */
    double weight;             /* the number of times that it stands for */
};

/* How often warps ran one block of the flow, loops included. */
struct block_runs {
    double all;
    double alone; /* with one lane */
};

struct request_watch {
    void (*see)(void *data, const struct request *request);
    void *data;
    struct block_runs *runs; /* by block, to add to; may be NULL */
};

/* The same walk, for the requests to memory. */
bool walk_requests(const struct flow *flow, struct dim block, struct trial trial,
                   struct request_watch watch, int64_t *steps);
