/* The launch path. A launch that has been seen before runs only the inline code of this file. */
#pragma once

#include "shim/contexts.h"
#include "shim/journal.h"
#include "shim/probes.h"
#include "shim/shapes.h"

void before_launch(struct call *call, const struct launch *launch);
void on_launch(const struct call *call, const struct launch *launch);
void on_launch_list(const struct call *call, const CUDA_LAUNCH_PARAMS *list, unsigned count);
void on_legacy_launch(const struct call *call, CUstream stream);

/* The caller commits the event, if the driver accepts the launch. */
ALWAYS_INLINE void fill_launch(struct event *event, struct lane lane, struct shape *shape,
                               const struct launch *launch)
{
    event->stream = lane.stream;
    event->shape = shape;
    event->value = grid_pack(launch->grid);
    event->kind = EVENT_LAUNCH;
    event->context = (uint8_t)lane.context;
    event->probe = 0;
    event->extra = launch->dependent ? LAUNCH_DEPENDENT : 0;
}

/* True, with the event filled, if there is nothing to do about this launch but record it. */
ALWAYS_INLINE bool prepare_warm_launch(bool per_thread, const struct launch launch)
{
    struct thread *thread = local.thread;
    struct lane lane;
    if (!LIKELY(thread && !local.inside && !hot.open_captures && shapes_are_current(thread) &&
                lane_is_cached(thread, per_thread, launch.stream, &lane) && !probe_is_wanted(lane)))
        return false;
    struct shape_entry *entry = next_shape(&thread->shapes, launch_key(&launch, lane.context));
    if (!LIKELY(entry->countdown))
        return false;
    entry->countdown--;
    fill_launch(journal_next(thread), lane, entry->shape, &launch);
    return true;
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
