#include "shim/contexts.h"
#include "shim/journal.h"
#include "shim/observers.h"

/* Other failures are about a handle or an earlier fault, and nothing is safe to ask after them. */
static bool is_about_configuration(CUresult status)
{
    return status == CUDA_ERROR_INVALID_VALUE || status == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES ||
           status == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE ||
           status == CUDA_ERROR_INVALID_CLUSTER_SIZE;
}

static void on_failed_launch(const struct call *call, const struct launch *launch)
{
    struct thread *thread =
        is_about_configuration(call->status) && launch->function ? this_thread() : NULL;
    if (thread)
        describe_refusal(call, launch, lane_of(thread, call, launch->stream).context);
}

void on_launch(const struct call *call, const struct launch *launch)
{
    if (call->status != CUDA_SUCCESS) {
        on_failed_launch(call, launch);
        return;
    }
    struct thread *thread = this_thread();
    bool captured = is_captured(call, launch->stream);
    if (!thread) {
        if (!captured)
            journal_note_lost_launch();
        return;
    }
    struct lane lane = lane_of(thread, call, launch->stream);
    struct event event = event_on(lane, captured ? EVENT_CAPTURED : EVENT_LAUNCH);
    event.shape = shape_of(thread, call, launch, lane.context);
    event.value = grid_pack(launch->grid);
    journal_add(thread, event);
}

static void read_attribute(const CUlaunchAttribute *attribute, struct launch *launch)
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
}

void on_launch_ex(const struct call *call, const CUlaunchConfig *config, CUfunction function)
{
    if (!config)
        return;
    struct launch launch = LAUNCH(function, config->gridDimX, config->gridDimY, config->gridDimZ,
                                  config->blockDimX, config->blockDimY, config->blockDimZ,
                                  config->sharedMemBytes, config->hStream, false);
    for (unsigned i = 0; config->attrs && i < config->numAttrs; i++)
        read_attribute(&config->attrs[i], &launch);
    on_launch(call, &launch);
}

void on_launch_list(const struct call *call, const CUDA_LAUNCH_PARAMS *list, unsigned count)
{
    for (unsigned i = 0; call->status == CUDA_SUCCESS && i < count; i++) {
        const CUDA_LAUNCH_PARAMS *one = &list[i];
        on_launch(call, &LAUNCH(one->function, one->gridDimX, one->gridDimY, one->gridDimZ,
                                one->blockDimX, one->blockDimY, one->blockDimZ, one->sharedMemBytes,
                                one->hStream, true));
    }
}

/* These take their block from earlier calls, which are not watched: counted, but not analysed. */
void on_legacy_launch(const struct call *call, CUstream stream)
{
    struct thread *thread = recorder_of(call);
    if (thread)
        journal_add(thread, event_on(lane_of(thread, call, stream), EVENT_LAUNCH));
}

void on_graph_launch(const struct call *call, CUstream stream)
{
    struct thread *thread = recorder_of(call);
    if (thread && !is_captured(call, stream))
        journal_add(thread, event_on(lane_of(thread, call, stream), EVENT_GRAPH_LAUNCH));
}
