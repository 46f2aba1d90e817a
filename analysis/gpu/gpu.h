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
    size_t memory_bytes; /* this and the rest are 0 if they are not known */
    int clock_khz, memory_clock_khz, memory_bus_bits;
};

/* 90 for sm_90. */
static inline int gpu_version(const struct gpu *gpu)
{
    return gpu->major * 10 + gpu->minor;
}

/* Takes "sm_90", "sm_90a", "compute_90", "90" and "9.0". */
bool gpu_from_arch(const char *arch, struct gpu *gpu);
void gpu_list_archs(struct text *out);
