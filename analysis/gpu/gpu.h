/* The limits of a GPU: asked of the driver in the shim, looked up by architecture elsewhere. */
#pragma once

#include <stdbool.h>

#include "analysis/base/text.h"

enum {
    WARP_SIZE = 32,
    MAX_REGISTERS_PER_THREAD = 255,
};

enum {
    MAX_GPUS = 64
};

struct gpu {
    char name[96];
    int ordinal;
    int major, minor;
    int sm_count; /* 0 for an architecture, which has no size */
    int threads_per_sm, threads_per_block;
    int registers_per_sm, registers_per_block;
    int shared_per_sm, shared_per_block, shared_opt_in, shared_reserved;
    int max_block[3], max_grid[3];
    size_t memory_bytes; /* 0 if it is not known */
};

/* Takes "sm_90", "sm_90a", "compute_90", "90" and "9.0". */
bool gpu_from_arch(const char *arch, struct gpu *gpu);
void gpu_list_archs(struct text *out);
