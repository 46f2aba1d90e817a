/* What each part of the shim does at each turn in a process's life. They are told in this order. */
#include "shim/api/calls.h"
#include "shim/callsite/launch_stack.h"
#include "shim/callsite/nvtx.h"
#include "shim/driver/pause.h"
#include "shim/hooks/environment.h"
#include "shim/hooks/failures.h"
#include "shim/hooks/graphs.h"
#include "shim/hooks/resources.h"
#include "shim/intercept/unseen.h"
#include "shim/output/helper.h"
#include "shim/output/output.h"
#include "shim/output/recorder.h"
#include "shim/output/requests.h"
#include "shim/process/allowance.h"
#include "shim/process/gaps.h"
#include "shim/process/lifecycle.h"
#include "shim/process/wakeup.h"
#include "shim/ranks/communicators.h"
#include "shim/timing/counters.h"
#include "shim/timing/fault_marks.h"
#include "shim/timing/faults.h"
#include "shim/timing/graph_stamps.h"
#include "shim/timing/host_stack.h"
#include "shim/timing/markers.h"
#include "shim/timing/poller.h"
#include "shim/timing/sampler.h"
#include "shim/timing/tracing.h"
#include "shim/timing/watchdog.h"
#include "shim/track/captures.h"
#include "shim/track/configurations.h"
#include "shim/track/contexts.h"
#include "shim/track/images.h"
#include "shim/track/parameters.h"
#include "shim/track/queue.h"
#include "shim/track/stream_use.h"

const struct part parts[] = {
    {.look_for_unseen = look_for_unseen},
    {.start = environment_start, .exit = environment_exit},
    {.fork = gaps_after_fork},
    {.fork = allowance_after_fork},
    {.start = queue_start, .fork = queue_after_fork},
    {.fork = threads_after_fork},
    {.end_context = graphs_end_context, .unload = graphs_unload, .fork = graphs_after_fork},
    {.start = images_start,
     .end_context = images_end_context,
     .unload = images_unload,
     .fork = images_after_fork},
    {.start = captures_start,
     .end_thread = captures_end_thread,
     .end_context = captures_end_context,
     .fork = captures_after_fork},
    {.end_thread = fault_marks_end_thread},
    {.end_thread = close_own_stream, .unload = contexts_end_all, .fork = contexts_after_fork},
    {.start = parameters_start, .end_context = configurations_end_context},
    {.end_context = followed_events_end_context, .fork = followed_events_after_fork},
    {.start = stream_use_start,
     .end_context = stream_use_end_context,
     .fork = stream_use_after_fork},
    {.start = sampler_start, .end_context = sampler_end_context, .fork = sampler_after_fork},
    {.start = markers_start,
     .count_stream = markers_count_stream,
     .end_context = markers_end_context,
     .fork = markers_after_fork},
    {.start = poller_start, .fork = poller_after_fork},
    {.start = host_stack_start, .fork = host_stack_after_fork},
    {.start = launch_stack_start, .fork = launch_stack_after_fork},
    {.start = graph_stamps_start},
    {.start = counters_start, .fork = counters_after_fork},
    {.fork = tracing_after_fork},
    {.start = fault_marks_start,
     .end_context = fault_marks_end_context,
     .fork = fault_marks_after_fork},
    {.end_context = faults_end_context, .fork = faults_after_fork},
    {.start = watchdog_start, .fork = watchdog_after_fork},
    {.start = failures_start, .started = failures_listen},
    {.fork = communicators_after_fork},
    {.fork = pause_after_fork},
    {.fork = nvtx_after_fork},
    {.start = output_start, .fork = recorder_after_fork},
    {.fork = requests_after_fork},
    {.start = calls_start, .fork = calls_after_fork},
    {.fork = wakeup_after_fork},
    {.started = helper_start, .fork = helper_after_fork, .exit = helper_exit},
};
const size_t part_count = COUNT_OF(parts);
