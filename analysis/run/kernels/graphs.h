/* Executable graphs and their kernel nodes. A replay is one increment; nodes catch up when asked.
 */
#pragma once

#include "analysis/run/run.h"

enum {
    MAX_GRAPH_NODES = 1 << 19, /* of all live graphs together */
};

struct node {
    struct grid_group *group;
    struct use *use;                /* may be NULL */
    float stamped_ns, stamps_ns[2]; /* its mean by its stamps; and the last two of those */
    uint64_t stamped_replays;       /* the graph's, which that mean covers */
    uint64_t settled;               /* the graph's replays when this node last caught up */
    bool disabled;
};

struct graph {
    UT_hash_handle hh;
    uint64_t key;
    uint64_t replays, settled;
    int gpu; /* of its last replay */
    struct timings timings;
    struct pace pace;
    struct use *use;     /* for the time that none of its kernels gets; may be NULL */
    double ns, variance; /* as of the last estimates_refresh */
    size_t count, enabled;
    bool has_other_work, was_stamped;
    struct node nodes[];
};

/* How a graph's `ns` is divided among its nodes. */
struct split {
    double fit;     /* scales the times of those that have one */
    double each_ns; /* for each of the others */
    double rest_ns; /* that no node gets */
};

/* NULL if there is none. */
struct graph *graphs_find(const struct graphs *graphs, uint64_t id);
/* Takes the EVENT_GRAPH kinds. */
void graphs_change(struct run *run, const struct event *event);
/* Returns the graph; NULL if it could not be read. `stack` may be NULL. */
struct graph *graphs_launch(struct run *run, uint64_t id, struct stack *stack);
/* Credits every replay so far to its kernels. */
void graphs_settle(struct run *run, uint64_t time);
struct split split_of(const struct graph *graph);
/* In all of the graph's replays. */
double node_ns(const struct graph *graph, const struct node *node, struct split split);
/* Adds the graph's `ns` to the `graph_ns` of its kernels' groups and uses. Returns true if most of
 * it goes to no kernel. */
bool graph_split(struct graph *graph, bool has_ended);
