/*
 * What a process has seen of its communication with other ranks. It cannot tell a transfer from a
 * wait for a peer: only the reports of all ranks together can.
 */
#pragma once

#include "analysis/run/event.h"
#include "analysis/run/ranks/series.h"
#include "analysis/run/watch/watch.h"

enum {
    MOST_GROUPS = 64,
    MOST_COLLECTIVES = 256,
    /* A host can be this many calls ahead of the one in which its GPU is stuck, and still name it.
     */
    LATEST_CALLS = 1024,
};

/* The calls in one communicator. */
struct membership {
    const struct communicator *communicator;
    uint64_t calls;  /* without sends and receives, so all ranks count alike */
    uint64_t blocks; /* that the process had launched at the latest of those */
    struct work_samples work;
    char latest[LATEST_CALLS]; /* their letters, in a ring */
};

/* The calls of one kind and about one size in a group. */
struct collective {
    struct membership *group;
    enum collective_kind kind;
    uint64_t size_class;
    const struct site *site; /* may be NULL */
    uint64_t calls, bytes;
    uint64_t in_a_row; /* calls with next to no computation since the one before */

    /* Calls that NCCL is given together share one kernel, which counts for the largest. */
    uint64_t launches, launched_bytes;
    struct timings timings;
    uint64_t shortest_ns; /* of its samples; 0 without one */

    /* One buffer is followed, to see how often the same gradients are reduced. */
    uint32_t buffer;
    uint64_t updates; /* the launches of optimisers' kernels when it was last reduced */
    uint64_t passes, repeated_passes;
    bool is_in_forward; /* some call was made outside a backward pass */
};

/* All zero is empty. */
struct communication {
    uint64_t blocks, updates; /* of all launches, and the launches of optimisers' kernels */
    uint64_t calls;           /* as in a group, but of all groups */
    uint64_t kernels;         /* NCCL's launches outside graphs, as they come */
    uint64_t launches_at_call;
    uint64_t seen_launches; /* of NCCL's kernels, that belong to a call */
    size_t group_count, count;
    struct membership *groups[MOST_GROUPS];
    struct collective *rows[MOST_COLLECTIVES];
    struct pending_call {
        struct collective *row; /* NULL if the thread has no call that awaits its kernel */
        uint64_t bytes;
    } pending[TRACKED_THREADS];
    struct collective_ticket {
        struct collective *row;
        uint64_t launch;
        unsigned context;
    } * tickets; /* TICKETS of them, from the first call on */

    struct pauses pauses[HOST_CAUSE_COUNT];
    struct stack *host_now; /* at the latest poll, if that found the GPU idle */

    /* As of the last judgement. */
    uint64_t launches, graph_launches, untimed_launches; /* of NCCL's kernels */
    struct growing_total waiting;
};

/* For every launch that has a configuration. */
static inline void communication_add_work(struct communication *all, const struct event *event)
{
    const struct kernel *kernel = event->launch.configuration->key.kernel;
    all->blocks += event->launch.configuration->latest_blocks;
    all->updates += kernel->role == ROLE_OPTIMISER;
    all->kernels += is_collective(kernel);
}

/* A count that like ranks agree on. Where NCCL's calls are not seen, its kernels serve. */
static inline uint64_t collectives_so_far(const struct communication *all)
{
    return all->calls ? all->calls : all->kernels;
}

static inline uint64_t collective_ns(const struct collective *row)
{
    return (uint64_t)timings_total_ns(&row->timings, row->launches);
}
