/* The launch path. A launch that has been seen before runs only the inline code of this file. */
#pragma once

#include "shim/timing/markers.h"
#include "shim/track/captures.h"
#include "shim/track/configurations.h"
#include "shim/track/contexts.h"
#include "shim/track/queue.h"

void before_launch(struct call *call, const struct launch *launch);
void on_launch(const struct call *call, const struct launch *launch);
void on_launch_list(const struct call *call, const CUDA_LAUNCH_PARAMS *list, unsigned count);
/* Gives the thread's next launch its stack, if that `is_needed` or the allowance has time. A
 * graph has no `configuration`. */
void add_launch_stack(struct thread *thread, struct configuration *configuration, bool is_needed);
void on_legacy_launch(const struct call *call, CUstream stream);

/* The caller commits the event, if the driver accepts the launch. */
ALWAYS_INLINE void fill_launch(struct event *event, struct stream_ref ref,
                               struct configuration *configuration, const struct launch *launch)
{
    event->launch.stream = ref.stream;
    event->launch.configuration = configuration;
    event->launch.grid = grid_pack(launch->grid);
    /* One store clears the ticket, the marker and all between them. */
    size_t tail = offsetof(struct event, launch.ticket);
    _Static_assert(EVENT_LAUNCH == 0, "the kind is cleared with them");
    memset((char *)event + tail, 0, sizeof(*event) - tail);
    event->context = (uint8_t)ref.context;
}

/* On the stream whose capture the thread began, a launch is captured or else refused. */
ALWAYS_INLINE bool is_in_own_capture(const struct thread *thread, struct stream_ref ref)
{
    return atomic_load_explicit(&thread->capture.stream, memory_order_relaxed) == ref.stream;
}

ALWAYS_INLINE bool fill_known_launch(struct thread *thread, struct stream_ref ref,
                                     const struct launch *launch)
{
    struct configuration_entry *entry =
        next_configuration(&thread->configurations, launch_key(launch, ref.context));
    if (!LIKELY(entry->countdown))
        return false;
    entry->countdown--;
    fill_launch(queue_next(thread), ref, entry->configuration, launch);
    note_launching(thread, ref.context);
    return true;
}

/* True, with the event filled, if there is nothing to do about this launch but record it. */
ALWAYS_INLINE bool prepare_warm_launch(bool per_thread, const struct launch launch)
{
    struct thread *thread = local.thread;
    struct stream_ref ref;
    if (!LIKELY(thread && !local.inside && configurations_are_current(thread) &&
                resolve_cached_stream(thread, per_thread, launch.stream, &ref)))
        return false;
    if (LIKELY(!hot.open_captures))
        return LIKELY(!hot.wants_every_launch && !marker_is_wanted(ref)) &&
               fill_known_launch(thread, ref, &launch);
    if (!is_in_own_capture(thread, ref) || thread->capture.wants_stacks ||
        !fill_known_launch(thread, ref, &launch))
        return false;
    queue_next(thread)->kind = EVENT_CAPTURED;
    recipe_add(&thread->capture.recipe, queue_next(thread));
    return true;
}

ALWAYS_INLINE void read_launch_attribute(const CUlaunchAttribute *attribute, struct launch *launch)
{
    const CUlaunchAttributeValue *value = &attribute->value;
    if (attribute->id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
        launch->cooperative = value->cooperative;

    else if (attribute->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
        launch->cluster =
            (struct dim){value->clusterDim.x, value->clusterDim.y, value->clusterDim.z};
    else if (attribute->id == CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT &&
             value->sharedMemCarveout <= 100)
        launch->carveout = (int)value->sharedMemCarveout;
    else if (attribute->id == LAUNCH_ATTRIBUTE_CLUSTER_MODE)
        memcpy(&launch->cluster_mode, value, sizeof(launch->cluster_mode));
    else if (attribute->id == LAUNCH_ATTRIBUTE_SHARED_MODE)
        memcpy(&launch->shared_mode, value, sizeof(launch->shared_mode));
}

/* A NULL configuration comes out as a launch of no function, which nothing looks into. */
ALWAYS_INLINE struct launch launch_from(const CUlaunchConfig *config, CUfunction function,
                                        void **arguments)
{
    if (!config)
        return (struct launch){0};
    struct launch launch = LAUNCH(function, config->gridDimX, config->gridDimY, config->gridDimZ,
                                  config->blockDimX, config->blockDimY, config->blockDimZ,
                                  config->sharedMemBytes, config->hStream, false, arguments);
    for (unsigned i = 0; config->attrs && i < config->numAttrs; i++)
        read_launch_attribute(&config->attrs[i], &launch);
    return launch;
}
