/* Time of one kind over a run of any length, in a fixed number of bins that widen as it goes on. */
#pragma once

#include "analysis/time/units.h"

enum {
    BINS = 64
};

/* All zero is empty. Times are counted from the start of the first bin. */
struct bins {
    unsigned doublings;
    uint64_t ns[BINS];
};

static inline uint64_t bin_width(const struct bins *bins)
{
    return MILLISECOND << bins->doublings;
}

/* Spreads `ns` evenly from `from` to `to`. */
void bins_add(struct bins *bins, uint64_t from, uint64_t to, uint64_t ns);
/* What they hold between these times, as if it were spread evenly within each bin. */
uint64_t bins_between(const struct bins *bins, uint64_t from, uint64_t to);
