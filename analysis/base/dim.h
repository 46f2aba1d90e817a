/* The size of a grid, a block or a cluster. */
#pragma once

#include "analysis/base/text.h"

struct dim {
    uint32_t x, y, z;
};

static inline uint64_t dim_volume(struct dim dim)
{
    uint64_t volume;
    return __builtin_mul_overflow((uint64_t)dim.x * dim.y, dim.z, &volume) ? UINT64_MAX : volume;
}

/* "256", or "(16, 16)" */
struct word dim_word(struct dim dim);
