/* The launch path. A launch that has been seen before runs only the inline code of this file. */
#pragma once

#include "shim/contexts.h"
#include "shim/journal.h"
#include "shim/probes.h"
#include "shim/shapes.h"

/* `entry` is NULL if the launch is not in the thread's cache. */
RARE void before_rare_launch(struct call *call, const struct launch *launch, struct shape_entry *entry);
RARE void on_rare_launch(const struct call *call, const struct launch *launch);
void on_launch_list(const struct call *call, const CUDA_LAUNCH_PARAMS *list, unsigned count);
void on_legacy_launch(const struct call *call, CUstream stream);

/* Nothing is asked about the host's handles here, since the driver has not yet accepted them. */
ALWAYS_INLINE void before_launch(struct call *call, const struct launch *launch)
{
    struct thread *thread = local.thread;
    if (!LIKELY(thread && lane_is_cached(thread, call, launch->stream, &call->lane)))
        return;
    struct shape_entry *entry = cached_shape(thread, launch_key(launch, call->lane.context));
    call->shape = entry ? entry->shape : NULL;
    if (!LIKELY(entry && --entry->countdown))
        before_rare_launch(call, launch, entry);
}

ALWAYS_INLINE void add_launch(struct thread *thread, enum event_kind kind, struct lane lane,
                              struct shape *shape, const struct launch *launch, uint16_t probe)
{
    struct event *event = journal_next(thread);
    event->stream = lane.stream;
    event->shape = shape;
    event->value = grid_pack(launch->grid);
    event->kind = (uint8_t)kind;
    event->context = (uint8_t)lane.context;
    event->probe = probe;
    event->extra = launch->dependent;
    journal_commit(thread);
}

ALWAYS_INLINE void on_launch(const struct call *call, const struct launch *launch)
{
    if (LIKELY(call->shape && call->status == CUDA_SUCCESS && !call->kept && !hot.open_captures &&
               !probe_is_wanted(call->lane)))
        add_launch(local.thread, EVENT_LAUNCH, call->lane, call->shape, launch, 0);
    else
        on_rare_launch(call, launch);
}

ALWAYS_INLINE void read_launch_attribute(const CUlaunchAttribute *attribute, struct launch *launch)
{
    const CUlaunchAttributeValue *value = &attribute->value;
    if (attribute->id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
        launch->cooperative = value->cooperative;
    else if (attribute->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
        launch->dependent = value->programmaticStreamSerializationAllowed;
    else if (attribute->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
        launch->cluster =
            (struct dim){value->clusterDim.x, value->clusterDim.y, value->clusterDim.z};
    else if (attribute->id == CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT &&
             value->sharedMemCarveout <= 100)
        launch->carveout = (int)value->sharedMemCarveout;
}

/* A NULL configuration comes out as a launch of no function, which nothing looks into. */
ALWAYS_INLINE struct launch launch_from(const CUlaunchConfig *config, CUfunction function)
{
    if (!config)
        return (struct launch){0};
    struct launch launch = LAUNCH(function, config->gridDimX, config->gridDimY, config->gridDimZ,
                                  config->blockDimX, config->blockDimY, config->blockDimZ,
                                  config->sharedMemBytes, config->hStream, false);
    for (unsigned i = 0; config->attrs && i < config->numAttrs; i++)
        read_launch_attribute(&config->attrs[i], &launch);
    return launch;
}
