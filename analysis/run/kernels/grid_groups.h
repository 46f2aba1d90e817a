/* A configuration's launches with grids of about one size: the unit that is analysed, counted and
 * timed. */
#pragma once

#include "analysis/run/run.h"

enum {
    MAX_GRID_GROUPS = 16384,
    /* A process that shares a GPU has it for about twice this at a time. */
    TURN_NS = 1000000,
};

struct samples {
    uint64_t count;
    double sum_ns;
};

static inline double mean_ns_of(struct samples samples)
{
    return samples.sum_ns / (double)samples.count;
}

struct grid_group {
    struct grid_group *next;  /* among its configuration's */
    struct grid_group *newer; /* among the run's */
    struct configuration *configuration;
    unsigned key;
    struct dim grid;                  /* of its first launch */
    uint64_t blocks;                  /* in that grid */
    uint64_t launches;                /* outside graphs */
    uint64_t runs, first_at, last_at; /* in graphs and captures too */
    uint64_t uses_before,
        uses_then; /* of its kernel's symbol: before its first run, after its last */
    struct timings timings;
    /* Kept apart, since those that are long enough may have timed another process's turn. */
    struct samples brief, lengthy;
    double shortest_ns;    /* of those */
    double ended_graph_ns; /* its part of graphs that have been destroyed */
    struct use *uses;
    uint64_t picked_launches; /* up to its latest pick; see uses.h */
    bool has_stacks;
    unsigned counters; /* among its uses, that are for a lead-up */
    uint32_t number;

    /* As of the last estimates_refresh. */
    double ns, variance; /* outside graphs; negative if nothing of its configuration is timed */
    double graph_ns;
    double recent_runs; /* in which each counts less as it ages */
    uint64_t aged_runs;
    double unclaimed; /* the pipeline's: the share of that which no finding's gain has taken */
};

static inline const struct gpu *gpu_of_group(const struct grid_group *group)
{
    return group->configuration->key.kernel->key.gpu;
}

struct grid_group *grid_group_look_up(struct run *run, struct configuration *configuration,
                                      struct dim grid);

/* Adds the group if it is new. NULL if memory is short, or `configuration` is NULL. */
static inline struct grid_group *grid_group_of(struct run *run, struct configuration *configuration,
                                               uint64_t packed_grid)
{
    if (!configuration)
        return NULL;
    if (packed_grid && packed_grid == configuration->latest_grid)
        return configuration->groups;
    struct grid_group *group = grid_group_look_up(run, configuration, grid_unpack(packed_grid));
    configuration->latest_grid = group ? packed_grid : 0;
    return group;
}

/* In the group alone. Its kernel's symbol has counted these launches already. */
static inline void grid_group_add_runs(struct grid_group *group, uint64_t launches,
                                       enum how_run how, uint64_t time)
{
    uint64_t uses = group->configuration->key.kernel->key.symbol->uses;
    group->launches += how == RAN_DIRECTLY ? launches : 0;
    group->first_at = group->runs ? group->first_at : time;
    group->uses_before = group->runs ? group->uses_before : uses - launches;
    group->last_at = time;
    group->runs += launches;
    group->uses_then = uses;
}

/* It takes NULL. */
static inline void grid_group_count(struct grid_group *group, uint64_t launches, enum how_run how,
                                    uint64_t time)
{
    if (!group || !launches)
        return;
    struct configuration *configuration = group->configuration;
    struct kernel *kernel = configuration->key.kernel;
    configuration->runs[how] += launches;
    kernel->runs[how] += launches;
    kernel->key.symbol->uses += launches;
    grid_group_add_runs(group, launches, how, time);
}

/* Its estimated time, in graphs too. Launches that have no estimate add nothing. */
static inline double grid_group_total_ns(const struct grid_group *group)
{
    return (group->ns > 0 ? group->ns : 0) + group->graph_ns;
}

/* `launch` is the number of the one that was timed, from 1. Returns what timings_add does. */
double grid_group_sample(struct grid_group *group, uint64_t launch, uint64_t ns,
                         enum sample_kind kind);
