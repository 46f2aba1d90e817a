#include "analysis/run/loops/full_queues.h"

#include "analysis/run/kernels/grid_groups.h"
#include "analysis/run/watch/blame.h"

/* What a launch takes the host when nothing holds it up. */
#define NATIVE_LAUNCH (5 * MICROSECOND)
#define PYTHON_LAUNCH (15 * MICROSECOND)

static bool leaves_room(const struct grid_group *group)
{
    return group && group->blocks * 2 <= group->configuration->fit.resident_blocks;
}

static bool is_legacy(const struct stream *stream)
{
    return stream->key.handle == LEGACY_STREAM;
}

/* The legacy stream and the blocking streams of its context wait for each other. */
static bool can_overlap(const struct launch_run *before, const struct stream *stream)
{
    if (before->gpu != stream->device)
        return true;
    bool is_ordered =
        is_legacy(stream) ? before->is_blocking : before->is_legacy && stream_is_blocking(stream);
    return !is_ordered && leaves_room(before->last);
}

static void start_run(struct run *run, struct launch_run *launches, const struct stream *stream)
{
    struct launch_run before = *launches;
    *launches = (struct launch_run){stream->id, stream->device, is_legacy(stream),
                                    stream_is_blocking(stream)};
    if (!before.blocked_ns || !before.last || !can_overlap(&before, stream))
        return;
    launches->owed_ns = before.blocked_ns;
    launches->is_on_other_gpu = before.gpu != stream->device;
    struct full_queues *full = &run->full_queues;
    full->count++;
    full->blocked_ns += before.blocked_ns;
    if (before.count <= full->longest_run)
        return;
    full->longest_run = before.count;
    full->site = before.last->configuration->site;
    full->starves_a_gpu = launches->is_on_other_gpu;
}

void full_queues_turn(struct run *run, struct launch_run *launches, const struct stream *stream,
                      const struct grid_group *group)
{
    if (launches->stream != stream->id)
        start_run(run, launches, stream);
    if (!launches->owed_ns || !group || !(launches->is_on_other_gpu || leaves_room(group)))
        return;
    uint64_t ns = shorter(launches->owed_ns, (uint64_t)group->timings.recent_ns);
    launches->owed_ns -= ns;
    run->full_queues.lost_ns += ns;
}

void full_queues_add_busy(struct run *run, const struct gpu_watch *gpu, uint64_t ns)
{
    struct launch_run *launches = &run->launch_runs[gpu->feeder % TRACKED_THREADS];
    uint64_t issuing_ns = gpu->launches * (run->watch.has_python ? PYTHON_LAUNCH : NATIVE_LAUNCH);
    if (gpu->launches && launches->count > QUEUE_DEPTH && run->watch.gpus[launches->gpu] == gpu)
        launches->blocked_ns += between(issuing_ns, ns);
}
