#include "shim/hooks/launches.h"

#include "shim/callsite/launch_stack.h"
#include "shim/hooks/failures.h"
#include "shim/output/helper.h"
#include "shim/process/allowance.h"
#include "shim/process/gaps.h"
#include "shim/timing/fault_marks.h"
#include "shim/timing/sampler.h"
#include "shim/timing/tracing.h"
#include "shim/track/captures.h"
#include "shim/track/parameters.h"

/* A launch that is passed over has not had its turn, so its arguments are not read either. */
static bool is_due(struct call *call, struct configuration_entry *entry,
                   const struct launch *launch)
{
    struct thread *thread = local.thread;
    struct configuration *configuration = entry->configuration;
    if (configuration &&
        sampler_passes_over(thread, &entry->countdown, configuration, dim_volume(launch->grid)))
        return false;
    call->reads_arguments = !entry->countdown;
    return sampler_is_due(thread, &entry->countdown,
                          configuration ? &configuration->sample_gap : NULL, call->ref.context);
}

/* Nothing is asked about the host's handles here, since the driver has not yet accepted them. */
void before_launch(struct call *call, const struct launch *launch)
{
    struct thread *thread = local.thread;
    if (!thread || !launch->function || !sampler_knows_stream(thread, call, launch->stream))
        return;
    struct configuration_entry *entry =
        cached_configuration(thread, launch_key(launch, call->ref.context));
    bool wanted = entry ? is_due(call, entry, launch) : sampler_wants_first(call->ref.context);
    if (entry)
        note_launching(thread, call->ref.context);
    call->is_picked = wanted;
    call->is_first = !entry;
    if (wanted)
        call->kept = sample_begin(call, launch->stream, !entry);
    if (wanted && entry && !call->kept)
        sampler_retry_soon(&entry->countdown);
}

/* The host waits briefly until a new error is logged, since it may abort next. */
static void add_attempt(const struct call *call, const struct launch *launch, struct stream_ref ref,
                        bool escaped_capture)
{
    if (describe_attempt(call, launch, ref, escaped_capture))
        helper_flush();
}

static void on_failed_launch(const struct call *call, const struct launch *launch)
{
    bool escaped = call->status == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    /* After other failures, nothing is safe to ask. */
    if (!launch->function || !is_refused_launch(call->status))
        return;
    struct thread *thread = this_thread();
    if (thread)
        add_attempt(call, launch, resolve_stream(thread, call, launch->stream), escaped);
}

static bool wins_stack(struct thread *thread, struct configuration *configuration, uint64_t now)
{
    if (configuration && atomic_exchange(&configuration->wants_stack, false))
        return allowance_is_left(now);
    return allowance_draw(now, random_next(&thread->random));
}

void add_launch_stack(struct thread *thread, struct configuration *configuration, bool is_needed)
{
    uint64_t began_at = clock_ns();
    if (!is_needed && !wins_stack(thread, configuration, began_at))
        return;
    struct stack *stack = launch_stack_read(thread->is_autograds);
    (is_needed ? allowance_pay_for_first : allowance_pay)(PROBE_STACKS, clock_ns() - began_at);
    if (stack)
        queue_add(thread, (struct event){.stack = stack, EVENT_STACK});
}

static struct configuration *record_launch(const struct call *call, const struct launch *launch)
{
    struct thread *thread = this_thread();
    bool captured = is_captured(call, launch->stream);
    if (!thread) {
        if (!captured)
            note_lost_launch();
        return NULL;
    }
    struct stream_ref ref = resolve_stream(thread, call, launch->stream);
    uint16_t marker = captured ? 0 : marker_follow(call, launch->stream, ref);
    struct configuration *configuration = configuration_of(thread, call, launch, ref.context);
    if (call->reads_arguments || (configuration && !configuration->arguments))
        parameters_record(configuration, launch, ref.context);
    if (configuration && (captured ? captures_want_stacks() : call->is_picked))
        add_launch_stack(thread, configuration, captured || call->is_first);
    if (!captured)
        trace_work(thread, call, true);
    struct event *event = queue_next(thread);
    fill_launch(event, ref, configuration, launch);
    event->kind = captured ? EVENT_CAPTURED : EVENT_LAUNCH;
    event->marker = marker;
    event->launch.ticket = sample_ticket(call->kept);
    if (captured)
        recipe_add(&thread->capture.recipe, event);
    queue_commit(thread);
    if (!captured)
        trace_work_done();
    if (!captured && hot.marks_faults)
        fault_mark_launch(call, launch, configuration);
    if (hot.open_captures > 0 && !captured && thread->open_captures > 0)
        add_attempt(call, launch, ref, true);
    return configuration;
}

void on_launch(const struct call *call, const struct launch *launch)
{
    struct configuration *configuration = NULL;
    if (local.thread)
        note_launched(local.thread);
    if (call->kept && call->status == CUDA_SUCCESS)
        sample_end(call->kept, call, launch->stream);
    if (call->status == CUDA_SUCCESS)
        configuration = record_launch(call, launch);
    else
        on_failed_launch(call, launch);
    if (call->kept)
        sample_file(call->kept, configuration);
}

void on_launch_list(const struct call *call, const CUDA_LAUNCH_PARAMS *list, unsigned count)
{
    for (unsigned i = 0; call->status == CUDA_SUCCESS && i < count; i++) {
        const CUDA_LAUNCH_PARAMS *one = &list[i];
        record_launch(call, &LAUNCH(one->function, one->gridDimX, one->gridDimY, one->gridDimZ,
                                    one->blockDimX, one->blockDimY, one->blockDimZ,
                                    one->sharedMemBytes, one->hStream, true, one->kernelParams));
    }
}

/* These take their block from earlier calls, which are not watched: counted, but not analysed. */
void on_legacy_launch(const struct call *call, CUstream stream)
{
    struct thread *thread = recorder_of(call);
    if (!thread)
        return;
    struct stream_ref ref = resolve_stream(thread, call, stream);
    queue_add(thread, (struct event){.launch = {ref.stream}, EVENT_LAUNCH, (uint8_t)ref.context});
}
