/*
 * Everything that a run has launched, stored once by value. Driver handles appear nowhere here, so
 * a module that is unloaded and loaded again finds its old rows. Entries are never freed or moved.
 *
 * The fields under "the run's" belong to whoever holds the state of the run; the others never
 * change. So one thread may add to the catalog while another works on that state.
 */
#pragma once

#include <stdatomic.h>

#include "analysis/code/build.h"
#include "analysis/gpu/fit.h"
#include "analysis/run/kernels/arguments.h"
#include "analysis/run/kernels/owners.h"
#include "analysis/time/pace.h"

enum {
    MAX_KERNELS = 16384,
    MAX_CONFIGURATIONS = 32768,
    MAX_SITES = 8192,
    MAX_PACES = 2048,
    MAX_STRING_BYTES = 4 << 20,

    /* So that one kernel, or a program's range names, cannot use up what the others need. */
    MAX_CONFIGURATIONS_A_KERNEL = 2048,
    MAX_LABEL_BYTES = 512 << 10,
    /* Past this many, sizes of dynamic shared memory that give the same occupancy share a
     * configuration. */
    EXACT_CONFIGURATIONS_A_KERNEL = 16,
};

struct string {
    UT_hash_handle hh;
    /* The run's, for a kernel's symbol. */
    char *readable; /* demangled when it is first shown */
    uint64_t uses;
    char bytes[];
};

enum how_run {
    RAN_DIRECTLY,
    RAN_IN_GRAPH,
    RAN_NOT, /* it was captured */
    WAYS_TO_RUN,
};

/* GPU time, from samples. */
struct estimate {
    uint64_t samples;
    uint64_t launches; /* outside graphs, that it covers */
    double ns;         /* of those */
    double graph_ns;   /* its modelled part of the graphs that hold it */
};

struct kernel {
    UT_hash_handle hh;
    struct kernel_key {
        struct string *symbol;
        const struct gpu *gpu;
        struct kernel_facts facts;
    } key;
    const struct site *site;           /* of the first launch; may be NULL */
    const char *owner;                 /* NULL for the user's own */
    const struct image *_Atomic image; /* set by its first launch; NULL if no load was seen */

    /* The catalog's. */
    struct configuration *newest_configuration;
    unsigned configuration_count;

    /* The run's. */
    struct kernel *next;
    struct configuration *configurations;
    uint64_t runs[WAYS_TO_RUN];
    struct pace *pace; /* NULL beyond MAX_PACES */
    uint64_t stream;   /* of its last launch */
    bool on_several_streams;
    bool build_checked;
    bool has_hung; /* so its time may be that of a wait, which no tuning would shorten */
    enum kernel_role role;
    struct estimate estimate;
};

/* A kernel with one launch configuration. */
struct configuration {
    UT_hash_handle hh;
    struct configuration_key {
        struct kernel *kernel;
        struct launch_config config;
        int padding;
    } key;
    struct fit fit;
    const struct site *site;
    struct configuration *older; /* among its kernel's */
    atomic_bool shared_varies;   /* it also stands for other sizes of dynamic shared memory */

    /* Launches from one sample to the next. The sampler widens it, and the estimates correct it. */
    atomic_uint sample_gap;
    _Atomic uint64_t mean_blocks;              /* of its launches, as of the latest sample */
    atomic_bool wants_stack;                   /* at its next sample */
    struct argument_record *_Atomic arguments; /* may be NULL */

    /* The run's. */
    struct configuration *next;
    struct grid_group *groups;
    uint64_t latest_grid;   /* packed; it is in the first of the groups */
    uint64_t latest_blocks; /* in that grid */
    struct dim first_grid;
    uint64_t runs[WAYS_TO_RUN];
    uint64_t min_blocks, max_blocks;
};

/* All zero is empty. Each function returns NULL when its table is full or memory runs out. */
struct catalog {
    struct string *strings;
    struct site *sites;
    struct kernel *kernels;
    struct configuration *configurations;
    size_t string_bytes, label_bytes;
};

struct string *catalog_string(struct catalog *catalog, const char *bytes);
/* The same, for text of the program's that is not needed for analysis. */
struct string *catalog_label(struct catalog *catalog, const char *bytes);
/* With a NULL place it only looks. It copies the strings of the place, other than the call. */
struct site *catalog_site(struct catalog *catalog, uint64_t key, const struct place *place);
/* `site` is kept only with a kernel that is new. */
struct kernel *catalog_kernel(struct catalog *catalog, const char *symbol, const struct gpu *gpu,
                              const struct kernel_facts *facts, const struct site *site);
struct configuration *catalog_configuration(struct catalog *catalog, struct kernel *kernel,
                                            const struct launch_config *config,
                                            const struct site *site);
/* Adds no entry, so the caller need not work out a site for a configuration that is known, or for
 * which there is no room. */
struct configuration *catalog_find(const struct catalog *catalog, const char *symbol,
                                   const struct gpu *gpu, const struct kernel_facts *facts,
                                   const struct launch_config *config, bool *has_room);

static inline bool is_collective(const struct kernel *kernel)
{
    /* Each launch asks, so nearly all are spared the call. */
    return kernel->owner && *kernel->owner == 'N' && strcmp(kernel->owner, "NCCL") == 0;
}

/* Demangled, and kept for next time. Not for the host's threads, whose stacks may be too small. */
const char *kernel_name(const struct kernel *kernel);
