/*
 * A thread that gives one stream thousands of launches blocks once the driver's queue is full. That
 * is a loss only if the stream to which it turns next could have run meanwhile.
 */
#pragma once

#include "analysis/run/run.h"

/* The thread has turned to another stream, or owes this one time. */
void full_queues_turn(struct run *run, struct launch_run *launches, const struct stream *stream,
                      const struct grid_group *group);
/* A poll has found the GPU busy for `ns`, in which it was given `gpu->launches`. */
void full_queues_add_busy(struct run *run, const struct gpu_watch *gpu, uint64_t ns);

/* `group` may be NULL. */
static inline void full_queues_add_launch(struct run *run, unsigned thread,
                                          const struct stream *stream,
                                          const struct grid_group *group)
{
    struct launch_run *launches = &run->launch_runs[thread % TRACKED_THREADS];
    if (launches->stream != stream->id || launches->owed_ns)
        full_queues_turn(run, launches, stream, group);
    launches->count++;
    launches->last = group;
}

/* The thread has waited, or made a stream wait: what it launches next had to come later. */
static inline void full_queues_add_order(struct run *run, unsigned thread)
{
    struct launch_run *launches = &run->launch_runs[thread % TRACKED_THREADS];
    launches->count = launches->blocked_ns = launches->owed_ns = 0;
}
