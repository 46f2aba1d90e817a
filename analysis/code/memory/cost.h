/* What one request of a warp costs: sectors of global memory, or passes over the shared banks. */
#pragma once

#include "analysis/code/values.h"

enum {
    SECTOR_BYTES = 32,
    LINE_BYTES = 128,
    WIDEST_SHARED_BYTES = 16,
};

struct cost {
    int used, fewest;
};

/* In sectors or in lines. `active` is not empty, and no lane's bytes cross a sector. */
struct cost cost_in_pieces(const uint64_t addresses[WARP_SIZE], lanes active, int bytes,
                           int piece_bytes);
/* The rows of a matrix are always served eight at a time. */
struct cost cost_in_wavefronts(const uint64_t addresses[WARP_SIZE], lanes active, int bytes,
                               bool is_matrix);
