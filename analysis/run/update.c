#include "analysis/run/update.h"

#include "analysis/run/busy/uses.h"
#include "analysis/run/kernels/estimates.h"
#include "analysis/run/kernels/graphs.h"
#include "analysis/run/loops/copies.h"
#include "analysis/run/loops/full_queues.h"
#include "analysis/run/loops/setups.h"
#include "analysis/run/ranks/counting.h"
#include "analysis/run/streams/suspects.h"
#include "analysis/run/watch/idle_gaps.h"
#include "analysis/run/watch/polls.h"
#include "analysis/run/watch/waits.h"

static struct stream *issue(struct run *run, const struct event *event, uintptr_t handle,
                            enum stream_op op, unsigned thread)
{
    struct stream *stream = streams_get(&run->streams, event->context, handle);
    if (stream == &run->streams.other)
        return stream;
    stream->works += op != OP_RECORD;
    trail_note_thread(&stream->trail, thread);
    window_add_work(&run->window, &run->streams, stream, event, op);
    streams_issue(&run->streams, stream, op, thread, event->time);
    return stream;
}

static void add_step(struct run *run, struct stream *stream, struct trail_step step,
                     const struct timings *timings)
{
    if (stream != &run->streams.other)
        trail_add(&stream->trail, step, timings ? (uint64_t)timings->recent_ns : 0,
                  &run->streams.trail_steps);
}

static inline void note_configuration_on(struct stream *stream, const struct event *event)
{
    struct configuration *configuration = event->launch.configuration;
    if (!configuration)
        return;
    struct kernel *kernel = configuration->key.kernel;
    kernel->on_several_streams |= kernel->stream && kernel->stream != stream->id;
    kernel->stream = stream->id;
    stream->filling_launches +=
        dim_volume(grid_unpack(event->launch.grid)) >= configuration->fit.resident_blocks;
}

static void note_progress(struct run *run, const struct event *event, uint64_t kernels)
{
    const struct context *context = run->streams.contexts[event->context];
    if (!context)
        return;
    run->last_gpu = context->gpu->ordinal;
    struct gpu_work *work = &run->gpus[run->last_gpu];
    work->progress += kernels;
    if (event->kind == EVENT_LAUNCH)
        work->was_untimable |= run->streams.side_streams[run->last_gpu] >= run->setup.connections;
}

/* NULL if its GPU has had no work. */
static struct gpu_watch *watch_of(const struct run *run, const struct event *event)
{
    const struct context *context = run->streams.contexts[event->context];
    return context ? run->watch.gpus[context->gpu->ordinal] : NULL;
}

static void give_ticket(struct run *run, uint16_t number, unsigned context, struct ticket ticket)
{
    ticket.context = context;
    if (number)
        run->tickets[number % TICKETS] = ticket;
}

static struct launcher *launcher_of(struct run *run, unsigned thread)
{
    return &run->busy.launchers[thread % TRACKED_THREADS];
}

static inline void count_kernels(struct gpu_watch *gpu, unsigned thread, struct pace *pace,
                                 uint64_t kernels)
{
    struct position now = {gpu->kernels += kernels,
                           gpu->thread_kernels[thread % TRACKED_THREADS] += kernels};
    if (pace)
        pace_add(pace, now);
}

/* `timings` and `pace` may be NULL. */
static void account_for_launch(struct run *run, const struct event *event, unsigned thread,
                               const struct timings *timings, struct pace *pace, uint64_t kernels)
{
    struct gpu_watch *gpu = polls_watch(run, event->context, event->time);
    if (!gpu)
        return;
    polls_add_launches(gpu, one_work(timings ? (uint64_t)timings->recent_ns : 0));
    gap_add_work(run, gpu, event, thread);
    const struct drain *drain = drains_resume(&gpu->drain_times, event->time);
    /* A launch has its own time only if a poll has seen the gap before it, and a wait always has.
     */
    if (drain)
        step_times_add(&gpu->step_times, drain,
                       gpu->awaited.kernels == drain->kernels ? gpu->awaited.done_at : event->time);
    gpu->last_stream = event->kind == EVENT_LAUNCH ? event->launch.stream : event->work.stream;
    count_kernels(gpu, thread, pace, kernels);
}

static void note_collective(struct run *run, const struct event *event, unsigned thread)
{
    if (run->communication.pending[thread % TRACKED_THREADS].row)
        communication_add_launch(run, event, thread);
}

static void add_launch(struct run *run, const struct event *event, unsigned thread)
{
    struct configuration *configuration = event->launch.configuration;
    struct grid_group *group = grid_group_of(run, configuration, event->launch.grid);
    run->launches++;
    run->gaps[GAP_UNANALYSED] += !configuration;
    grid_group_count(group, 1, RAN_DIRECTLY, event->time);
    const struct grid_group *before = run->launch_runs[thread % TRACKED_THREADS].last;
    give_ticket(
        run, event->launch.ticket, event->context,
        uses_add_launch(run, launcher_of(run, thread), group, before, event->launch.ticket));
    account_for_launch(run, event, thread, group ? &group->timings : NULL,
                       group ? configuration->key.kernel->pace : NULL, 1);
    struct stream *stream = issue(run, event, event->launch.stream, OP_KERNEL, thread);
    stream->launches++;
    add_step(run, stream,
             (struct trail_step){configuration, configuration ? event->launch.grid : 0},
             group ? &group->timings : NULL);
    run->last_site = configuration ? configuration->site : NULL;
    full_queues_add_launch(run, thread, stream, group);
    note_progress(run, event, 1);
    note_configuration_on(stream, event);
    note_collective(run, event, thread);
    if (group)
        communication_add_work(&run->communication, event);
    if (run->on_launch)
        run->on_launch(event, stream);
}

/* What the launches of a streak share. */
struct streak {
    struct stream *stream;
    struct gpu_watch *gpu; /* may be NULL */
    struct launcher *launcher;
    uint64_t time;
    unsigned thread;
    /* So far. */
    const struct grid_group *last;
    struct new_work work;
};

static bool add_follower(struct run *run, struct streak *streak, const struct event *event)
{
    struct configuration *configuration = event->launch.configuration;
    struct grid_group *group = grid_group_of(run, configuration, event->launch.grid);
    if (!group)
        return false;
    uint64_t expected_ns = (uint64_t)(int64_t)group->timings.recent_ns;
    streak->work.count++;
    streak->work.timed += expected_ns > 0;
    streak->work.expected_ns += expected_ns;
    grid_group_count(group, 1, RAN_DIRECTLY, streak->time);
    if (streak->launcher->product)
        uses_add_launch(run, streak->launcher, group, streak->last, false);
    else if (is_worth_counting(group))
        uses_count_follower(run, streak->launcher, group, streak->last);
    if (streak->gpu)
        count_kernels(streak->gpu, streak->thread, configuration->key.kernel->pace, 1);
    trail_add(&streak->stream->trail, (struct trail_step){configuration, event->launch.grid},
              expected_ns, &run->streams.trail_steps);
    note_configuration_on(streak->stream, event);
    communication_add_work(&run->communication, event);
    streak->last = group;
    return true;
}

/* Returns false for an event that ends the streak. */
static bool add_to_streak(struct run *run, struct streak *streak, const struct event *event,
                          const struct event *first)
{
    if (event->time != first->time)
        return false;
    if (event->kind == EVENT_LAUNCH)
        return event->launch.stream == first->launch.stream && event->context == first->context &&
               add_follower(run, streak, event);
    return products_add_event(run, event, streak->launcher);
}

static void end_streak(struct run *run, const struct streak *streak, const struct event *first)
{
    struct launch_run *launches = &run->launch_runs[streak->thread % TRACKED_THREADS];
    uint64_t count = streak->work.count;
    run->launches += count;
    launches->count += count;
    launches->last = streak->last;
    streak->stream->works += count;
    streak->stream->launches += count;
    run->last_site = streak->last->configuration->site;
    note_progress(run, first, count);
    if (streak->gpu) {
        polls_add_launches(streak->gpu, streak->work);
        streak->gpu->before.site = NULL;
    }
}

/*
 * The first launch has settled the stream's connection, the GPU's gap and the thread's turn, and
 * the same again would change none of them. So the others are only counted.
 */
size_t run_add_streak(struct run *run, const struct event *first, const struct event *next,
                      size_t most, uint64_t time, unsigned thread)
{
    const struct launch_run *launches = &run->launch_runs[thread % TRACKED_THREADS];
    struct streak streak = {
        run->streams.recent, watch_of(run, first), launcher_of(run, thread), time, thread,
        launches->last};
    if (!streak.stream || run->window.noted || run->on_launch || launches->owed_ns)
        return 0;
    size_t count = 0;
    while (count < most && add_to_streak(run, &streak, &next[count], first))
        count++;
    if (streak.work.count)
        end_streak(run, &streak, first);
    return count;
}

static void add_captured(struct run *run, const struct event *event, unsigned thread)
{
    note_collective(run, event, thread);
    struct grid_group *group = grid_group_of(run, event->launch.configuration, event->launch.grid);
    struct launcher *launcher = launcher_of(run, thread);
    run->captured++;
    grid_group_count(group, 1, RAN_NOT, event->time);
    uses_add_capture(run, origin_of_launch(launcher, group, launcher->last_captured));
    launcher->last_captured = group;
}

static void add_graph_launch(struct run *run, const struct event *event, unsigned thread,
                             struct stream *stream)
{
    uint64_t before = run->graph_kernels;
    struct stack *stack = origin_of_launch(launcher_of(run, thread), NULL, NULL).stack;
    struct graph *graph = graphs_launch(run, event->work.graph, stack);
    note_progress(run, event, run->graph_kernels - before);
    if (graph)
        graph->gpu = run->last_gpu;
    add_step(run, stream, (struct trail_step){NULL, event->work.graph},
             graph ? &graph->timings : NULL);
    give_ticket(run, event->work.ticket, event->context,
                (struct ticket){NULL, event->work.graph, graph ? graph->replays : 0});
    account_for_launch(run, event, thread, graph ? &graph->timings : NULL,
                       graph ? &graph->pace : NULL, longer(run->graph_kernels - before, 1));
}

static void add_copy(struct run *run, const struct event *event, unsigned thread)
{
    struct gpu_watch *gpu = polls_watch(run, event->context, event->time);
    if (!gpu)
        return;
    copies_add(run, event);
    polls_add_copy(run, gpu, event->work.op, event->work.bytes);
    gap_add_work(run, gpu, event, thread);
}

static void add_work(struct run *run, const struct event *event, unsigned thread)
{
    enum stream_op op = event->work.op;
    struct stream *stream = issue(run, event, event->work.stream, op, thread);
    if (op == OP_RECORD || op == OP_STAMP)
        suspects_note_record(run, stream, event->work.cuda_event);
    run->stamps += op == OP_STAMP;
    if (op == OP_COPY_IN && event->work.is_gloos)
        communication_add_gloo_copy(run, event->work.bytes);
    run->managed.was_prefetched |= event->work.prefetches;
    if (op == OP_WAIT)
        full_queues_add_order(run, thread);
    if (op == OP_GRAPH)
        add_graph_launch(run, event, thread, stream);
    else if (op < OP_GRAPH)
        add_copy(run, event, thread);
    else if (event->work.may_run_host_code && watch_of(run, event))
        watch_of(run, event)->has_host_function = true;
}

static enum sync_kind sync_kind_of(enum event_kind kind)
{
    if (kind >= EVENT_ALLOCATION)
        return SYNC_ALLOC;
    return kind >= EVENT_BLOCKING_COPY ? SYNC_COPY : (enum sync_kind)(kind - EVENT_STREAM_SYNC);
}

static struct level level_at(const struct run *run, uint64_t time)
{
    return (struct level){time, run_progress(run), run->name_count};
}

static struct site *add_resource(struct run *run, const struct event *event)
{
    const struct context *context = run->streams.contexts[event->context];
    uint64_t bytes = (uint64_t)event->wait.kib << 10;
    if (event->kind == EVENT_ALLOCATION && event->wait.resource == RESOURCE_MANAGED &&
        bytes > run->managed.largest_bytes && event->wait.site)
        run->managed =
            (struct managed_memory){event->wait.site, bytes, run->managed.was_prefetched};
    return resources_add(&run->resources, event, context ? context->gpu->ordinal : -1,
                         level_at(run, event->time));
}

/* In Python, a copy from pageable memory and the wait that follows it are one call. */
static struct claim *claim_of_tiny_copy(struct run *run, struct gpu_watch *gpu,
                                        const struct event *event, const struct last_copy *copy)
{
    if (event->kind == EVENT_STREAM_SYNC && copy->pageable_at)
        return gpu->copier;
    gpu->awaited_copies++;
    return copies_count_small(run, gpu, event->wait.site,
                              event->kind == EVENT_STREAM_SYNC ? copy->bytes
                                                               : bytes_of_copy(event));
}

static void account_for_wait(struct run *run, const struct event *event, unsigned thread)
{
    struct gpu_watch *gpu = watch_of(run, event);
    struct site *maker = event->kind >= EVENT_ALLOCATION ? add_resource(run, event) : NULL;
    if (is_setup_call(event))
        setups_add(run, gpu, event, thread, maker);
    else if (gpu && is_tiny_copy_wait(run, event, thread))
        waits_add(run, gpu, event, thread,
                  claim_of_tiny_copy(run, gpu, event, &run->last_copies[thread % TRACKED_THREADS]));
    else
        waits_add(run, gpu, event, thread, claim_of_wait(run, event));
}

static bool is_no_wait(const struct event *event)
{
    return event->kind >= EVENT_ALLOCATION &&
           resource_kind(event->wait.resource)->cost != COSTS_A_WAIT;
}

static void add_wait(struct run *run, const struct event *event, unsigned thread)
{
    account_for_wait(run, event, thread);
    suspects_note_wait(run, event, thread);
    run->last_site = event->wait.site ? event->wait.site : run->last_site;
    if (is_no_wait(event))
        return;
    if (event->kind != EVENT_ALLOCATION)
        full_queues_add_order(run, thread);
    enum sync_kind kind = sync_kind_of(event->kind);
    run->syncs[kind].count++;
    run->syncs[kind].blocked_ns += event->wait.duration;
    struct context *context = run->streams.contexts[event->context];
    struct stream *stream = NULL;
    if (kind == SYNC_DEVICE && context)
        context->finished = context->issued;
    if (kind == SYNC_STREAM || event->kind == EVENT_BLOCKING_COPY) {
        stream = streams_get(&run->streams, event->context, event->wait.stream);
        stream->syncs++;
        stream->blocked_ns += event->wait.duration;
        stream->finished = stream->last_issue;
    }
    if (kind == SYNC_COPY)
        window_add_slow_copy(&run->window, event);
    if (stream || kind == SYNC_DEVICE || kind == SYNC_EVENT || event->kind == EVENT_FREE)
        window_add_wait(&run->window, stream, event);
}

static void note_last_copy(struct last_copy *copy, const struct event *event)
{
    if (event->kind == EVENT_WORK) {
        enum stream_op op = event->work.op;
        *copy =
            (struct last_copy){op == OP_COPY_IN || op == OP_COPY_OUT, op == OP_COPY_OUT,
                               event->work.stream, event->work.bytes, .context = event->context};
    } else if (event->kind == EVENT_PAGEABLE_COPY) {
        copy->pageable_at = event->wait.site;
        copy->blocked_ns = event->wait.duration;
    } else if (event->kind != EVENT_SAMPLE && event->kind != EVENT_PLACE &&
               event->kind != EVENT_MEMORY && !is_no_wait(event)) {
        copy->is_set = false;
    }
}

void run_add_event(struct run *run, const struct event *event, unsigned thread)
{
    switch (event->kind) {
    case EVENT_LAUNCH:
        add_launch(run, event, thread);
        break;
    case EVENT_CAPTURED:
        add_captured(run, event, thread);
        break;
    case EVENT_SAMPLE:
        communication_add_sample(run, event);
        estimates_add_sample(run, event);
        break;
    case EVENT_COLLECTIVE:
        communication_add_call(run, event, thread);
        break;
    case EVENT_PLACE:
        run->watch.next_places[thread % TRACKED_THREADS] = (struct next_place){event->site, true};
        break;
    case EVENT_STACK:
        launcher_of(run, thread)->stack = event->stack;
        break;
    case EVENT_PRODUCT:
    case EVENT_PRODUCT_END:
        products_add_event(run, event, launcher_of(run, thread));
        break;
    case EVENT_WORK:
        add_work(run, event, thread);
        break;
    case EVENT_MEMORY:
        resources_add_memory(&run->resources, &event->memory, level_at(run, event->time));
        break;
    case EVENT_STREAM_CREATE:
        streams_create(&run->streams, event);
        break;
    case EVENT_STREAM_DESTROY:
        streams_destroy(&run->streams, event->context, event->stream.handle);
        break;
    case EVENT_CONTEXT_START:
        run->has_lost_context = false;
        streams_start_context(&run->streams, event->context, event->gpu);
        break;
    case EVENT_CONTEXT_END:
        resources_end_context(&run->resources, event->context);
        streams_end_context(&run->streams, event->context);
        break;
    default:
        if (event_is_wait(event))
            add_wait(run, event, thread);
        else
            graphs_change(run, event);
    }
    note_last_copy(&run->last_copies[thread % TRACKED_THREADS], event);
}
