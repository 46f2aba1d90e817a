/* A long loop that one thread runs, while the rest of its block or of the grid has nothing to do.
 */
#pragma once

#include "analysis/code/memory/traffic.h"

struct lone_loop {
    int header; /* a block of the flow */
    double instructions;
    double share; /* of the kernel's time */
    bool is_in_every_block;
};

/* Finds the longest, if it is worth a word. */
bool lone_loop_find(struct lone_loop *loop, const struct flow *flow, struct dim block,
                    const struct traffic *traffic, int64_t *steps);
