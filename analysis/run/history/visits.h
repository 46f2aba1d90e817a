/* When the host was in each NVTX range, in a fixed number of rows for a run of any length. */
#pragma once

#include <stddef.h>

#include "analysis/time/units.h"

enum {
    /* The latest stay as they were, so that single steps can be seen. */
    EXACT_VISITS = 128,
    JOINED_VISITS = 128,
    MAX_VISITS = 2 * EXACT_VISITS + JOINED_VISITS,
};

/* One stay in a range, or several that have been joined. */
struct visit {
    uint64_t first_at, last_at;
    uint64_t wall_ns, busy_ns; /* within the range */
    uint32_t range, count;
};

/* All zero is empty. The rows are in the order in which they began. */
struct visits {
    unsigned doublings; /* of the stretch within which a range's older visits are joined */
    size_t count;
    struct visit rows[MAX_VISITS];
};

/* `range` is below JOINED_VISITS. */
void visits_add(struct visits *visits, uint32_t range, uint64_t from, uint64_t to,
                uint64_t busy_ns);
