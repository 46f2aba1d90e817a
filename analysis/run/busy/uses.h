/*
 * A use is one way in which the program launches a grid group: from one stack, for one product.
 *
 * The sampler picks launches at random, and each pick stands for its group's launches since the
 * one before. So a group's time is divided among its uses by their picks and their mean times.
 * Few picks would divide it badly. But every launch says which product it is for, and a loop
 * reaches each use by the same launches, its lead-up. So launches are counted by those two, and
 * picks divide only the ones that are alike in both.
 */
#pragma once

#include "analysis/run/busy/products.h"
#include "analysis/run/kernels/grid_groups.h"

enum {
    MAX_USES = 8192
};

struct use {
    UT_hash_handle hh;
    struct origin key;
    struct use *next; /* among its group's */

    /* What its stack says. Any may be NULL. */
    const char *operator_name; /* the outermost */
    /* The innermost frame outside the framework. In a backward pass, the forward one's if known. */
    struct stack *place;
    struct stack *line; /* of the user's, likewise */
    enum phase phase;
    enum debug_mode debug_mode;

    uint64_t launches; /* that its picks stand for */
    /* The use with no stack that counts its group's launches with its product and lead-up; or NULL.
     */
    struct use *counter;
    uint64_t counted, picked; /* a counter's: those launches, and what their picks stand for */
    struct timings timings;   /* of those launches */
    struct {
        double launches, ns;
    } timed; /* of those */
    /* Its samples on a busy GPU. A delayed one took much longer than the rest. */
    struct samples usual, delayed;
    double ended_graph_ns;
    uint64_t graph_runs;

    /* As of the last estimates_refresh. */
    double graph_ns;
    double direct_share, launch_share; /* of its group's time and launches outside graphs */
    double unclaimed;                  /* the pipeline's, as for a group */
};

/* A use with its group's figures, which in a span's snapshot are those of the span. */
struct busy_part {
    struct use *use;
    struct grid_group *group; /* NULL for a graph that is timed as a whole */
    double ns, launches;
    double sampled_ns; /* from its own samples alone, and not as a share of its group's time */
    uint64_t key;      /* parts with one key belong together */
    double loss;       /* a rule's: the share of its time that the fix would save */
};

/* Adds it if it is new. NULL if there is no room. */
struct use *use_of(struct run *run, struct origin origin);
/* The same, but a launch with no stack takes the one that its like have had, if they all have the
 * same. */
struct use *use_of_capture(struct run *run, struct origin origin);
/* Of the thread's launch that has just come, after one of `before`. */
struct origin origin_of_launch(struct launcher *launcher, struct grid_group *group,
                               const struct grid_group *before);
/* For a launch outside graphs. Returns the ticket of its sample, with the use if it is a pick. */
struct ticket uses_add_launch(struct run *run, struct launcher *launcher, struct grid_group *group,
                              const struct grid_group *before, bool is_timed);

/* Shorter launches come too often for the helper to look each one up. */
static inline bool is_worth_counting(const struct grid_group *group)
{
    return group->timings.recent_ns >= 10 * MICROSECOND;
}

/* In place of uses_add_launch, for one that is no pick and is for no product. */
void uses_count_follower(struct run *run, struct launcher *launcher, struct grid_group *group,
                         const struct grid_group *before);
void uses_add_capture(struct run *run, struct origin origin);
void use_add_sample(struct ticket ticket, double ns, enum sample_kind kind);
/* The time of the group's launches, in which each counter's have that of their own samples. */
double uses_total_ns(const struct grid_group *group);
/* Call it when the group's own estimate is ready. */
void uses_divide(struct run *run, struct grid_group *group);

struct busy_part busy_part_of(struct use *use, struct grid_group *group);
/* Whether the operator, or one that it has called on the way to the launch, fits the pattern. */
bool use_has_operator(const struct use *use, const char *pattern);
/* Its operator for a framework's kernel, and otherwise the kernel's own name. */
const char *name_of_use(const struct use *use);
/* The class whose forward() it belongs to; empty if there is none. */
struct word module_of_use(const struct use *use);
