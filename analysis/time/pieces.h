/*
 * Sums by key and by time, in a bounded number of pieces. The pieces follow a grid of bins, which
 * double in width as the run goes on, and one cut may divide a bin.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "analysis/time/units.h"

enum {
    BINS = 64,
    /* Beyond this many cells the bins widen early, and beyond the second no cell is added. */
    USUAL_CELLS = 8192,
    MOST_CELLS = 65536,
};

/* Under a key with this bit, the largest value stands in place of the sum. */
#define PEAK_KEY (UINT64_C(1) << 63)

struct cell {
    uint64_t key, value, polls;
};

struct piece_of_time {
    uint64_t from;
    uint32_t count, room;
    struct cell *cells; /* in the order of their keys */
};

/* All zero is empty. Times are counted from the start of the first bin. */
struct pieces {
    unsigned doublings;
    uint64_t cut_at;
    size_t count, cell_count;
    uint64_t lost_cells;                 /* for which there was no room */
    struct piece_of_time rows[BINS + 1]; /* in order; a bin that holds nothing has none */
};

static inline uint64_t bin_width(const struct pieces *pieces)
{
    return MILLISECOND << pieces->doublings;
}

void pieces_add(struct pieces *pieces, uint64_t at, struct cell cell);
/* The end of the piece in which `at` falls. */
uint64_t pieces_end_of(const struct pieces *pieces, uint64_t at);
/* Widens the bins until they reach as far as this. */
void pieces_reach(struct pieces *pieces, uint64_t at);
/* No piece will span `at`, which must be later than the start of each. The cut before is undone. */
void pieces_cut(struct pieces *pieces, uint64_t at);
