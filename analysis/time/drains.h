/*
 * The moments at which a GPU was known to have finished all that it had been given. The host runs
 * ahead of the GPU by up to a thousand launches, so only these tell how long launches really took.
 */
#pragma once

#include <stddef.h>

#include "analysis/time/pace.h"
#include "analysis/time/totals.h"

enum {
    MAX_DRAINS = 64
};

struct drain {
    uint64_t kernels, busy_ns; /* of the GPU so far */
    uint64_t done_at;
    uint64_t doubt_ns;   /* by which that may be off */
    uint64_t resumed_at; /* of the next launch; 0 until there is one */
};

/* All zero is empty. They thin out as the run goes on, but both ends of a long busy spell stay. */
struct drains {
    unsigned count;
    struct drain rows[MAX_DRAINS];
};

/* Only the first for each number of kernels counts. */
void drains_add(struct drains *drains, struct drain drain);

/* Returns the latest drain if this is the first launch since, and otherwise NULL. */
static inline const struct drain *drains_resume(struct drains *drains, uint64_t at)
{
    if (!drains->count || drains->rows[drains->count - 1].resumed_at)
        return NULL;
    drains->rows[drains->count - 1].resumed_at = at;
    return &drains->rows[drains->count - 1];
}

/* The usual time of the cycle, without warm-up and pauses. All zero if it is not known. */
struct step drains_step(const struct drains *drains, struct cycle cycle);
