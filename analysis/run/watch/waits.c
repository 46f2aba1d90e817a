#include "analysis/run/watch/waits.h"

#include <stdlib.h>

#include "analysis/run/loops/copies.h"
#include "analysis/run/watch/blame.h"
#include "analysis/run/watch/idle_gaps.h"
#include "analysis/run/watch/polls.h"

#define REAL_WAIT (50 * MICROSECOND)

/* The part of the open gap that lies within a call which began at `from`. */
static uint64_t gap_within(const struct gpu_watch *gpu, uint64_t from)
{
    const struct idle_gap *gap = &gpu->gap;
    if (!gap->polls || from > gap->last_poll_at)
        return 0;
    return from <= gap->first_poll_at ? gap->ns : shorter(gap->ns, between(from, gpu->until));
}

static bool is_copy(const struct event *event)
{
    return event->kind >= EVENT_BLOCKING_COPY && event->kind <= EVENT_PAGEABLE_COPY;
}

static bool empties_the_queue(const struct event *event, struct gap_edge edge)
{
    if (event->kind == EVENT_PAGEABLE_COPY)
        return edge.op == OP_COPY_OUT;
    return event->kind != EVENT_EVENT_SYNC && event->kind != EVENT_ALLOCATION &&
           event->kind != EVENT_BLOCKING_FILL;
}

/* Returns the idle time within the call. */
static uint64_t end_gap_at_call(struct run *run, struct gpu_watch *gpu, const struct event *event,
                                struct gap_edge edge)
{
    uint64_t began_at = between(event->wait.duration, event->time);
    uint64_t first_at = run->profile.gpus[gpu->ordinal].first_at;
    if (is_copy(event) && gpu->until == first_at && began_at < first_at) {
        /* This is the GPU's first work, which the run learnt of only as it ended. */
        profile_start_gpu(&run->profile, gpu->ordinal, gpu->until = began_at);
        gpu->gap = (struct idle_gap){0, 1, began_at, .is_dozing = true};
    }
    gap_catch_up(gpu, event->time);
    uint64_t within = gap_within(gpu, began_at);
    gpu->gap.ns -= within;
    if (gpu->gap.polls)
        gap_end(run, gpu, edge, began_at);
    place_host_work(run, gpu, edge.site, began_at);
    return within;
}

static void note_pace(const struct gpu_watch *gpu, struct claim *claim)
{
    if (!claim->pace && claim->is_routine && (claim->pace = calloc(1, sizeof(*claim->pace))))
        claim->paced_gpu = gpu->ordinal;
    if (claim->pace && claim->paced_gpu == gpu->ordinal)
        pace_add_pause(claim->pace, gpu->kernels);
}

static void add_time_within(struct run *run, struct gpu_watch *gpu, const struct event *event,
                            struct claim *claim, struct gap_edge edge)
{
    uint64_t polls = gpu->gap.polls;
    bool was_idle = polls && gpu->gap.first_poll_at < between(event->wait.duration, event->time);
    uint64_t within = end_gap_at_call(run, gpu, event, edge);
    bool empties_pool = gpu->pool.claim && event->kind < EVENT_BLOCKING_COPY;
    struct claim *blamed = empties_pool ? gpu->pool.claim : claim;
    if (is_large(edge, OP_COPY_IN) || is_large(edge, OP_COPY_OUT)) {
        gpu->drained_ns = was_idle ? gpu->kernel_expected_ns : gpu->drained_ns;
        count_busy(run, gpu, SLICE_COPYING, within);
        copies_add_large(run, gpu, event, claim, within, polls);
    } else {
        blame(run, gpu, blamed, event->kind >= EVENT_ALLOCATION ? IDLE_CALLS : cause_of(blamed),
              within, polls);
    }
    gpu->samples.count = 0;
    /* The host has to have a download before it can go on, however it waits for it. */
    if (claim && !is_large(edge, OP_COPY_OUT))
        add_lead(run, gpu, claim, event->wait.duration, empties_the_queue(event, edge));
    /* Giving memory back takes about as long as mapping it did. */
    if (empties_pool)
        add_lead(run, gpu, blamed, gpu->pool.mapping_ns, false);
    if (blamed && gpu->leads[0].claim == blamed)
        gpu->leads[0].ns = between(within, gpu->leads[0].ns);
}

static bool awaits_last_launch(const struct gpu_watch *gpu, const struct event *event)
{
    bool names_a_stream = event->kind != EVENT_DEVICE_SYNC && event->kind < EVENT_ALLOCATION;
    return !names_a_stream || event->wait.stream == gpu->last_stream;
}

/* The kernels ended before a copy that followed them began, and that time is not known exactly. */
static void note_end_of_kernels(struct gpu_watch *gpu, const struct event *event,
                                struct gap_edge edge)
{
    uint64_t doubt_ns = shorter(edge.bytes / SLOWEST_BYTES_A_NS, event->wait.duration) / 2;
    if (!awaits_last_launch(gpu, event))
        return;
    polls_note_drain(gpu, event->time - doubt_ns, doubt_ns);
    if (gpu->awaited.kernels != gpu->kernels)
        gpu->awaited = (struct drain){gpu->kernels, .done_at = event->time};
}

static void note_drain(struct gpu_watch *gpu, const struct event *event, struct gap_edge edge)
{
    gpu->drains += gpu->has_undrained_work && event->kind != EVENT_ALLOCATION;
    gpu->has_undrained_work &= event->kind == EVENT_ALLOCATION;
    gpu->has_small_copy = false;
    if (empties_the_queue(event, edge)) {
        gpu->drained_ns = gpu->kernel_expected_ns;
        note_end_of_kernels(gpu, event, edge);
    }
    if (event->kind < EVENT_BLOCKING_COPY)
        gpu->pool = (struct emptied_pool){.has_waited = true};
}

static void add_own_wait(struct run *run, struct gpu_watch *gpu, const struct event *event,
                         struct claim *claim, bool is_its_copy)
{
    struct gap_edge edge = is_its_copy ? gpu->blocking : (struct gap_edge){.op = OP_WAIT};
    edge.site = users_site(&run->watch, event->wait.site);
    bool was_working = !gpu->gap.polls && event->wait.duration >= REAL_WAIT;
    add_time_within(run, gpu, event, claim, edge);
    if (is_its_copy || (was_working && event->kind < EVENT_ALLOCATION))
        note_activity(run, gpu, event->time);
    tally_of_gpu(run, gpu)->blocked_ns += event->wait.duration;
    if (claim && claim->key.kind == CLAIM_WAIT)
        note_pace(gpu, claim);
    note_drain(gpu, event, edge);
    if (is_its_copy)
        gpu->before = edge;
    else if (edge.site)
        gpu->before.site = edge.site;
}

/* It counts only if this GPU gets work again, before the others have begun a loop of their own. */
static void add_wait_elsewhere(const struct watch *watch, struct gpu_watch *gpu,
                               const struct event *event, struct claim *claim)
{
    uint64_t within = gap_within(gpu, between(event->wait.duration, event->time));
    if (!claim || !within || !claim->is_routine)
        return;
    gpu->gap.elsewhere = claim;
    bool takes_turns = ++gpu->gap.elsewhere_waits <= RETURNS_OF_A_LOOP * (uint64_t)watch->gpu_limit;
    gpu->gap.elsewhere_ns = takes_turns ? shorter(gpu->gap.elsewhere_ns + within, gpu->gap.ns) : 0;
}

/* In a loop, an allocation is the other half of a free. */
struct claim *claim_of_wait(struct run *run, const struct event *event)
{
    struct watch *watch = &run->watch;
    if (event->kind == EVENT_ALLOCATION) {
        const struct claim *freed = watch->last_free;
        bool is_recent = freed && event->time < freed->last.at + SECOND;
        return is_recent ? watch->last_free : NULL;
    }
    struct claim *claim =
        event->wait.site ? claim_at(&watch->claims, event->wait.site, CLAIM_WAIT) : NULL;
    if (claim) {
        struct tally *tally = tally_of(run, claim);
        tally->blocked_ns += event->wait.duration;
        claim_occur(claim, tally, run_point(run, event->time), event->wait.duration);
    }
    watch->last_free = event->kind == EVENT_FREE ? claim : watch->last_free;
    return claim;
}

/* A call that the GPU's queued work outlasts has cost nothing, whatever the host waits for next. */
void waits_add_call(struct run *run, struct gpu_watch *gpu, struct claim *claim, uint64_t end,
                    uint64_t ns, unsigned weight)
{
    gap_catch_up(gpu, end);
    /* Polls cannot tell a shorter call from the rest of its gap. Its lead does that. */
    uint64_t within = ns > gpu->period ? gap_within(gpu, between(ns, end)) : 0;
    gpu->gap.ns -= within;
    blame(run, gpu, claim, cause_of(claim), within, 1);
    bool is_hidden =
        gpu->is_busy && gpu->kernel_expected_ns - gpu->drained_ns > longer(ns, REAL_WAIT);
    if (!is_hidden)
        add_lead(run, gpu, claim, between(within, ns * weight), false);
}

void waits_add(struct run *run, struct gpu_watch *own, const struct event *event, unsigned thread,
               struct claim *claim)
{
    FOR_EACH_GPU(gpu, &run->watch)
    {
        bool is_its_copy = gpu == own && is_copy(event);
        bool is_fed_here = gpu->feeder == thread;
        if (is_its_copy || (gpu == own && gpu->has_undrained_work) ||
            (is_fed_here && gpu == run->watch.latest))
            add_own_wait(run, gpu, event, claim, is_its_copy);
        else if (is_fed_here)
            add_wait_elsewhere(&run->watch, gpu, event, claim);
    }
}
