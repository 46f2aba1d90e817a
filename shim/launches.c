#include "shim/launches.h"

#include "shim/observers.h"
#include "shim/sampler.h"

/* Nothing is asked about the host's handles here, since the driver has not yet accepted them. */
void before_launch(struct call *call, const struct launch *launch)
{
    struct thread *thread = local.thread;
    if (!thread || !launch->function ||
        !lane_is_cached(thread, call->per_thread, launch->stream, &call->lane))
        return;
    struct shape_entry *entry = cached_shape(thread, launch_key(launch, call->lane.context));
    if (entry && entry->countdown) {
        entry->countdown--;
        return;
    }
    bool wanted = entry ? sampler_wants(thread, entry) : sampler_wants_first();
    if (wanted && !launch->dependent)
        call->kept = sample_begin(call, launch->stream, !entry);
}

/* Other failures are about a handle or an earlier fault, and nothing is safe to ask after them. */
static bool is_about_configuration(CUresult status)
{
    return status == CUDA_ERROR_INVALID_VALUE || status == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES ||
           status == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE ||
           status == CUDA_ERROR_INVALID_CLUSTER_SIZE;
}

static void on_failed_launch(const struct call *call, const struct launch *launch)
{
    bool escaped = call->status == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    if (!launch->function || !(escaped || is_about_configuration(call->status)))
        return;
    struct thread *thread = this_thread();
    if (!thread)
        return;
    struct lane lane = lane_of(thread, call, launch->stream);
    if (escaped)
        describe_escape(call, launch, lane);
    else
        describe_refusal(call, launch, lane.context);
}

static struct shape *record_launch(const struct call *call, const struct launch *launch)
{
    struct thread *thread = this_thread();
    bool captured = is_captured(call, launch->stream);
    if (!thread) {
        if (!captured)
            journal_note_lost_launch();
        return NULL;
    }
    struct lane lane = lane_of(thread, call, launch->stream);
    uint16_t probe = captured ? 0 : probe_follow(call, launch->stream, lane);
    struct shape *shape = shape_of(thread, call, launch, lane.context);
    struct event *event = journal_next(thread);
    fill_launch(event, lane, shape, launch);
    event->kind = captured ? EVENT_CAPTURED : EVENT_LAUNCH;
    event->probe = probe;
    journal_commit(thread);
    if (hot.open_captures > 0 && !captured && thread->open_captures > 0)
        describe_escape(call, launch, lane);
    return shape;
}

void on_launch(const struct call *call, const struct launch *launch)
{
    struct shape *shape = NULL;
    if (call->kept && call->status == CUDA_SUCCESS)
        sample_end(call->kept, call, launch->stream);
    if (call->status == CUDA_SUCCESS)
        shape = record_launch(call, launch);
    else
        on_failed_launch(call, launch);
    if (call->kept)
        sample_file(call->kept, shape, launch->grid);
}

void on_launch_list(const struct call *call, const CUDA_LAUNCH_PARAMS *list, unsigned count)
{
    for (unsigned i = 0; call->status == CUDA_SUCCESS && i < count; i++) {
        const CUDA_LAUNCH_PARAMS *one = &list[i];
        record_launch(call, &LAUNCH(one->function, one->gridDimX, one->gridDimY, one->gridDimZ,
                                    one->blockDimX, one->blockDimY, one->blockDimZ,
                                    one->sharedMemBytes, one->hStream, true));
    }
}

/* These take their block from earlier calls, which are not watched: counted, but not analysed. */
void on_legacy_launch(const struct call *call, CUstream stream)
{
    struct thread *thread = recorder_of(call);
    if (thread)
        journal_add(thread, event_on(lane_of(thread, call, stream), EVENT_LAUNCH));
}
