/* The worker processes of a PyTorch DataLoader, while a thread waits for them. */
#pragma once

#include "analysis/run/stacks/activities.h"

/* All zero is ready. */
struct workers {
    int first;           /* process that was last seen to be one; 0 if none was */
    uint64_t started_at; /* the count of works when that changed */
};

/*
 * STARTING_WORKERS until new ones have given their first batch, AWAITING_STORAGE if none of them is
 * running, and otherwise IN_CODE. `works` counts what the GPU has been given.
 */
enum activity workers_activity(struct workers *workers, int thread, uint64_t works);
