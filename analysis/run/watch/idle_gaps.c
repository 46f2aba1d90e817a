#include "analysis/run/watch/idle_gaps.h"

#include "analysis/run/loops/copies.h"
#include "analysis/run/watch/blame.h"
#include "analysis/run/watch/host_code.h"

/* Longer than it takes to issue one launch, natively or through a framework. */
#define LONG_NATIVE_GAP (60 * MICROSECOND)
#define LONG_PYTHON_GAP MILLISECOND

/* No loader takes this long over a batch, but a notebook's user does. */
#define LONGEST_WAIT_FOR_DATA (3 * SECOND)
#define PLACE_COST (10 * MICROSECOND)

enum {
    MOST_TRACED_CALLS = 8192,
    MOST_UNPLACED_POLLS = 256,
    ENOUGH_STACKS = 16,
};

/* A launch has no place unless it is asked for, so the next few steps are traced, if that is cheap
 * beside what has been lost. */
static void look_for_start(struct watch *watch, struct claim *claim)
{
    uint64_t lost_ns = claim->lost_ns;
    if (claim_from(claim) || claim->returns < 2 || lost_ns < 2 * claim->traced_at_ns)
        return;
    uint64_t calls = shorter(3 * claim->turn_kernels + 3, MOST_TRACED_CALLS);
    if (lost_ns < 20 * calls * PLACE_COST)
        return;
    claim->traced_at_ns = lost_ns;
    watch->wanted_places = (unsigned)calls;
}

static void note_start(struct claim *claim, const struct site *site)
{
    if (is_same_line(claim->from, site)) {
        claim->from_seen++;
    } else if (claim->from_seen > 2) {
        claim->from_seen--;
    } else {
        claim->from = site;
        claim->from_seen = 1;
    }
}

static void blame_host(struct run *run, struct gpu_watch *gpu, const struct host_work *work,
                       uint64_t at)
{
    struct claim *claim = claim_at(&run->watch.claims, work->after.site, CLAIM_HOST);
    if (claim)
        claim_occur(claim, tally_of(run, claim), run_point(run, at), 0);
    profile_name(&run->profile, gpu->ordinal, reason_of(claim, IDLE_HOST));
    if (!claim || !claim->is_routine)
        return;
    note_loss(run, claim, work->ns);
    count_gap(run, claim, work, 1);
    if (work->before.site)
        note_start(claim, work->before.site);
    look_for_start(&run->watch, claim);
}

void place_host_work(struct run *run, struct gpu_watch *gpu, struct site *site, uint64_t at)
{
    struct host_work *work = &gpu->unplaced;
    if (!work->polls || (!site && run->watch.has_python && work->polls < MOST_UNPLACED_POLLS))
        return;
    work->after.site = site;
    blame_host(run, gpu, work, at);
    *work = (struct host_work){0};
}

static void add_host_work(struct gpu_watch *gpu, struct host_work work)
{
    struct host_work *kept = &gpu->unplaced;
    if (!kept->polls) {
        *kept = work;
        return;
    }
    kept->ns += work.ns;
    kept->polls += work.polls;
    kept->gaps += work.gaps;
    kept->whole_ns += work.whole_ns;
}

/* A server sleeps until its next request. A training job has none, and sleeps only for its data. */
static bool is_sleep_a_loss(const struct watch *watch, uint64_t length)
{
    return watch->trains && length < LONGEST_WAIT_FOR_DATA;
}

/* What a server does between two sleeps costs it nothing, so a gap is judged as a whole. */
static bool was_asleep(struct run *run, const struct gpu_watch *gpu, struct idle_gap gap,
                       struct site *end)
{
    struct claim *claim = claim_at(&run->watch.claims, end, CLAIM_HOST);
    /* Some systems count a thread's time in ticks of 10 ms, which takes several gaps to judge. */
    uint64_t enough_ns = 4 * (run->watch.cpu_tick_ns ? run->watch.cpu_tick_ns : 10 * MILLISECOND);
    if (gpu->samples.count) {
        gap.watched_ns = gap.ns;
        gap.awake_ns = scaled(gap.ns, 1 - samples_share(&gpu->samples, is_asleep));
        enough_ns = ENOUGH_STACKS * gpu->period;
    }
    if (!claim)
        return is_sleep(gap.awake_ns, gap.watched_ns);
    double kept = share_of(between(gap.watched_ns, enough_ns), claim->watched_ns);
    claim->watched_ns = scaled(claim->watched_ns, kept) + gap.watched_ns;
    claim->awake_ns = scaled(claim->awake_ns, kept) + gap.awake_ns;
    return is_sleep(claim->awake_ns, claim->watched_ns);
}

/* A poll may fall near the end of a long gap, so the site's other gaps have a say. */
static bool is_long(struct watch *watch, struct site *site, uint64_t length, uint64_t seen_ns)
{
    uint64_t limit = watch->has_python ? LONG_PYTHON_GAP : LONG_NATIVE_GAP;
    float *long_gaps = site ? &site->long_gaps : &watch->long_gaps;
    *long_gaps += ((float)(length >= limit) - *long_gaps) / 8;
    return seen_ns >= limit || *long_gaps > 0.4F;
}

static void count_launcher(struct run *run, struct gap_edge edge)
{
    struct site *site = edge.op == OP_WAIT ? NULL : edge.site;
    struct claim *claim = site ? claim_at(&run->watch.claims, site, CLAIM_HOST) : NULL;
    if (claim)
        tally_of(run, claim)->gaps.short_ones++;
}

static void add_long_gap(struct run *run, struct gpu_watch *gpu, const struct idle_gap *gap,
                         struct host_work work, uint64_t at)
{
    bool is_start_up = gpu->configurations != run->configuration_count;
    gpu->configurations = run->configuration_count;
    pace_add_pause(&gpu->long_gaps, gpu->kernels);
    bool sleep_is_loss = is_sleep_a_loss(&run->watch, work.length);
    if (!sleep_is_loss && was_asleep(run, gpu, *gap, work.after.site)) {
        count_idle(run, gpu, is_start_up ? IDLE_START_UP : IDLE_ASLEEP, work.ns);
        run->watch.longest_sleep_ns =
            longer(run->watch.longest_sleep_ns, is_start_up ? 0 : work.ns);
        memset(gpu->leads, 0, sizeof(gpu->leads));
        return;
    }
    /* Its polls stand for their whole slots, in which there may have been many such gaps. */
    note_stall(run, gpu, shorter(work.ns, work.length), at);
    work.whole_ns = work.ns;
    work.gaps = work.ns * PARTS_OF_A_GAP / longer(work.length, 1);
    bool has_stacks = run->watch.has_python_stacks && gpu->samples.count;
    /* The waits may then have only some of the stacks. */
    bool has_gil = has_stacks && samples_share(&gpu->samples, is_held_by_gil) > 0;
    if (!has_gil && !(work.ns = blame_waits(run, gpu, work.ns, work.polls)))
        return;
    if (has_stacks) {
        blame_stacks(run, gpu, &work, sleep_is_loss, at);
        return;
    }
    struct slice idle = {.ns = work.ns,
                         work.polls,
                         .host.cause = is_start_up ? IDLE_START_UP : IDLE_HOST,
                         .awaits_line = true};
    work.ns = count_host_time(run, gpu, idle);
    add_host_work(gpu, work);
}

/*
 * A rank that waits in a collective is held up by the others, so none of its lines is to blame. The
 * host does not wait for gloo in any one call, but such a wait ends when gloo copies its result.
 */
static void take_collectives(struct run *run, struct gpu_watch *gpu, struct gap_edge after)
{
    struct stack_samples *samples = &gpu->samples;
    bool is_all = after.is_gloos && after.op == OP_COPY_IN;
    double share = is_all ? 1 : samples_share(samples, is_in_collective);
    if (share <= 0)
        return;
    struct stack_samples *own = &run->watch.own_samples;
    samples_part(samples, own, is_all ? NULL : is_in_collective);
    uint64_t ns = scaled(gpu->gap.ns, share);
    count_idle(run, gpu, IDLE_COLLECTIVES, ns);
    *samples = *own;
    gpu->gap.ns -= ns;
    gpu->gap.elsewhere_ns = shorter(gpu->gap.elsewhere_ns, gpu->gap.ns);
    /* Without the waits before it, the host would only have come to the collective sooner. */
    memset(gpu->leads, 0, sizeof(gpu->leads));
}

static void blame_gap(struct run *run, struct gpu_watch *gpu, struct gap_edge after, uint64_t at)
{
    take_collectives(run, gpu, after);
    const struct idle_gap gap = gpu->gap;
    gpu->gap = (struct idle_gap){0};
    blame(run, gpu, gap.elsewhere, IDLE_WAITS, shorter(gap.elsewhere_ns, gap.ns), gap.polls);
    struct host_work work = {between(gap.elsewhere_ns, gap.ns), gap.polls, .before = gpu->before,
                             after};
    if (!work.ns)
        return;
    /* It began before the first poll that saw it: on average by as long as it then went on, or else
     * by half a slot. */
    uint64_t seen_ns = between(gap.first_poll_at, at);
    work.length = between(gap.elsewhere_ns, seen_ns + shorter(seen_ns, gpu->period / 2));
    if (is_long(&run->watch, after.site, work.length, shorter(seen_ns, work.length))) {
        add_long_gap(run, gpu, &gap, work, at);
    } else {
        count_launcher(run, after);
        blame_short_gap(run, gpu, at, work.ns, work.polls);
    }
}

void gap_end(struct run *run, struct gpu_watch *gpu, struct gap_edge after, uint64_t at)
{
    blame_gap(run, gpu, after, at);
    samples_keep_calls(&gpu->samples);
}

void gap_catch_up(struct gpu_watch *gpu, uint64_t at)
{
    if (!gpu->gap.polls || (!gpu->gap.is_dozing && at < gpu->until + gpu->period))
        return;
    gpu->gap.ns += between(gpu->until, at);
    gpu->gap.last_poll_at = gpu->until = longer(gpu->until, at);
}

struct site *users_site(struct watch *watch, struct site *site)
{
    watch->has_python |= site && site->place.python_file;
    return site && (site->place.python_file || !watch->has_python) ? site : NULL;
}

static struct gap_edge edge_of(const struct event *event, struct site *site)
{
    if (event->kind != EVENT_WORK)
        return (struct gap_edge){site, OP_KERNEL};
    return (struct gap_edge){site, event->work.op,
                             event->work.op == OP_GRAPH ? 0 : event->work.bytes,
                             event->work.is_pinned, event->work.is_gloos};
}

void gap_add_work(struct run *run, struct gpu_watch *gpu, const struct event *event,
                  unsigned thread)
{
    struct next_place *place = &run->watch.next_places[thread % TRACKED_THREADS];
    struct gap_edge edge = edge_of(event, users_site(&run->watch, place->site));
    bool was_traced = place->is_set;
    *place = (struct next_place){0};
    run->watch.latest = gpu;
    gpu->feeder = thread;
    if (gpu->has_small_copy)
        copies_count_small(run, gpu, gpu->before.site, gpu->before.bytes);
    gpu->has_small_copy = is_small_copy(edge) && !event->work.has_wait;
    if (event->kind == EVENT_WORK && event->work.has_wait) {
        gpu->blocking = edge;
        return;
    }
    if (gpu->gap.polls) {
        gap_catch_up(gpu, event->time);
        gap_end(run, gpu, edge, event->time);
        gpu->samples.count = 0;
    }
    if (gpu->wants_launcher && edge.site) {
        gpu->wants_launcher = false;
        count_launcher(run, edge);
    }
    if (gpu->unplaced.polls)
        place_host_work(run, gpu, edge.site, event->time);
    note_activity(run, gpu, event->time);
    edge.site = was_traced && !edge.site ? gpu->before.site : edge.site;
    gpu->before = edge;
}
