/* A launch in plain terms, and how it fills a GPU. */
#pragma once

#include "analysis/base/dim.h"
#include "analysis/gpu/occupancy.h"

/* What the compiler and the program's attribute calls made of a kernel. */
struct kernel_facts {
    int registers;
    int static_shared;
    int local_bytes;
    int max_threads;
};

/* What a launch's arguments do not tell. */
enum {
    UNKNOWN_BLOCK = 1,     /* a block of 1,1,1 stands for the one that the kernel requires */
    UNKNOWN_GRID = 2,      /* it may count clusters instead of blocks */
    UNKNOWN_OCCUPANCY = 4, /* an SM has more shared memory than the calculator knows of */
};

/* Everything about a launch but its grid. No padding: the bytes serve as a hash key. */
struct launch_config {
    struct dim block;
    struct dim cluster; /* all 0 without clusters */
    uint32_t dynamic_shared;
    int carveout;
    int cooperative;
    /* The driver's own answers; -1 where it was not asked or did not say. */
    int driver_blocks_per_sm;
    int16_t driver_clusters;
    uint16_t unknowns;
};

/* How a configuration fits a GPU. */
struct fit {
    const struct gpu *gpu;
    struct kernel_facts facts;
    struct launch_config config;
    int threads;
    int modelled_blocks_per_sm;
    struct occupancy occupancy; /* the driver's figure wherever the two differ */
    struct way_out way_out;
    uint64_t resident_blocks; /* on the whole GPU at once; 0 if unknown */
};

/* The launch rules say the same of all grids in a class, so each class is analysed once. */
enum grid_class {
    GRID_ONE_BLOCK,
    GRID_FEW_SMS,  /* at most half of the SMs */
    GRID_MOST_SMS, /* leaves at least a tenth of them idle */
    GRID_THIN,   /* every SM has work, but too few warps to hide latency, and room for many more */
    GRID_UNEVEN, /* one wave, in which a few SMs get a block more than the rest */
    GRID_ONE_WAVE,
    GRID_WAVE_TAIL, /* a few waves, the last of them nearly empty */
    GRID_MANY_WAVES,
    GRID_CLASSES,
};

struct demand demand_of(const struct kernel_facts *facts, const struct launch_config *config);
struct fit fit_of(const struct gpu *gpu, const struct kernel_facts *facts,
                  const struct launch_config *config);
enum grid_class grid_class_of(const struct fit *fit, uint64_t blocks);
double waves_of(const struct fit *fit, uint64_t blocks);
/* The share of the whole GPU's places for warps that a grid can fill. */
double grid_occupancy(const struct fit *fit, uint64_t blocks);
/* The places left empty when `blocks` are dealt out in rounds of `round`, in percent. */
int unfilled_percent(uint64_t blocks, uint64_t round);
