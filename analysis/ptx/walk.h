/* Takes the warps of one block through a kernel, as the hardware would: lanes part and rejoin. */
#pragma once

#include "analysis/ptx/tally.h"

/*
 * Fills `tallies`, whose array has an element for each block. Each instruction evaluated takes one
 * from *steps; returns false if they run out.
 */
bool walk_block(const struct flow *flow, struct dim block, struct trial trial,
                struct tallies *tallies, int64_t *steps);
