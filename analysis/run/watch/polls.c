#include "analysis/run/watch/polls.h"

#include <stdlib.h>

#include "analysis/run/kernels/step.h"
#include "analysis/run/loops/copies.h"
#include "analysis/run/loops/full_queues.h"
#include "analysis/run/watch/blame.h"

/*
 * A stream counts as busy from a launch until the driver learns that the kernel has ended, which
 * is longer than the kernel runs. On Hopper that adds at least the first after a wait, up to the
 * second on an idle GPU, and up to the third on a busy one.
 */
#define DRAIN_LATENCY UINT64_C(2500)
#define LAUNCH_LATENCY (5 * MICROSECOND)
#define QUEUED_LATENCY UINT64_C(1200)

/* A poll is late once it stands for two slots and this much more. */
#define LATENESS MILLISECOND
/* A new kernel has no sampled time to speak for it, and loading it holds up a poll for up to this.
 */
#define LONGEST_LOAD (100 * MILLISECOND)

#define SHORTEST_PERIOD (250 * MICROSECOND)
#define LONGEST_PERIOD (25 * MILLISECOND)
#define LAUNCH_BOUND_PERIOD (40 * MILLISECOND)

enum {
    /* Polls sample the time, so what falls due between two of them may be used by the next few. */
    CARRIED_PERIODS = 8,
    LATE_PERIODS = 2,
    POLLS_AN_ANSWER = 32,
    RUN_OF_LAUNCHES = 8,
    FASTEST_BYTES_A_NS = 64,
    DEVICE_SPEED_UP = 50,
};

struct gpu_watch *polls_watch(struct run *run, unsigned context, uint64_t time)
{
    const struct context *known = run->streams.contexts[context];
    if (!known || !run->setup.timing)
        return NULL;
    int ordinal = known->gpu->ordinal;
    struct gpu_watch **gpu = &run->watch.gpus[ordinal];
    if (*gpu || !(*gpu = calloc(1, sizeof(**gpu))))
        return *gpu;
    profile_start_gpu(&run->profile, ordinal, time);
    (*gpu)->ordinal = ordinal;
    (*gpu)->until = time;
    polls_note_drain(*gpu, time, 0);
    (*gpu)->period = SHORTEST_PERIOD;
    if (ordinal >= run->watch.gpu_limit)
        run->watch.gpu_limit = ordinal + 1;
    return *gpu;
}

void polls_add_copy(struct run *run, struct gpu_watch *gpu, enum stream_op op, uint64_t bytes)
{
    bytes /= op == OP_COPY_IN || op == OP_COPY_OUT ? 1 : DEVICE_SPEED_UP;
    tally_of_gpu(run, gpu)->longest_copies_ns += LAUNCH_LATENCY + bytes / SLOWEST_BYTES_A_NS;
    polls_add_work(gpu, one_work(MICROSECOND + bytes / FASTEST_BYTES_A_NS));
}

static uint64_t take(uint64_t *from, uint64_t wanted)
{
    uint64_t taken = shorter(*from, wanted);
    *from -= taken;
    return taken;
}

static void carry_forward(struct gpu_watch *gpu, uint64_t ns)
{
    uint64_t limit = ns + CARRIED_PERIODS * gpu->period;
    bool drains = gpu->busy_streak < CARRIED_PERIODS || gpu->drains * 2 > gpu->launches;
    uint64_t latency = gpu->timed_launches * (drains ? LAUNCH_LATENCY : QUEUED_LATENCY);
    latency =
        gpu->timed_launches * 2 < gpu->launches ? 0 : between(gpu->drains * DRAIN_LATENCY, latency);
    gpu->launch_latency_ns = shorter(gpu->launch_latency_ns + latency, limit);
    gpu->drain_latency_ns = shorter(gpu->drain_latency_ns + gpu->drains * DRAIN_LATENCY, limit);
    gpu->backlog_ns += gpu->expected_ns + (gpu->has_host_function ? gpu->expected_ns / 8 : 0);
    gpu->debt_ns -= take(&gpu->backlog_ns, shorter(gpu->debt_ns, limit));
    gpu->debt_ns = shorter(gpu->debt_ns, limit);

    gpu->has_untimed_work &= !gpu->drains || gpu->timed_launches < gpu->launches;
    if (gpu->launches)
        gpu->has_tiny_launches = gpu->expected_ns < gpu->timed_launches * LAUNCH_LATENCY;
    gpu->launches = gpu->timed_launches = gpu->expected_ns = gpu->drains = 0;
}

/* Busy time that no kernel's estimate explains means that some kernel has slowed down. */
static void note_unexplained(struct run *run, struct gpu_watch *gpu, uint64_t ns)
{
    gpu->unexplained_ns += ns;
    if (gpu->unexplained_ns < longer(2 * MILLISECOND, gpu->busy_ns / 20))
        return;
    gpu->unexplained_ns = 0;
    run->watch.wants_samples = true;
}

/* Returns how much of `ns` the GPU was really busy for. */
static uint64_t add_busy(struct run *run, struct gpu_watch *gpu, const struct poll *poll,
                         uint64_t ns)
{
    uint64_t rest = ns;
    uint64_t after_waits = take(&gpu->drain_latency_ns, rest);
    rest -= after_waits;
    rest -= take(&gpu->backlog_ns, rest);
    uint64_t after_launches = take(&gpu->launch_latency_ns, rest);
    rest -= after_launches;
    note_unexplained(run, gpu, rest);
    /* A stream is also busy while it runs a function on the host, as JAX's copies make it. */
    uint64_t on_host = gpu->has_host_function && !gpu->has_untimed_work ? rest : 0;
    count_idle(run, gpu, IDLE_HOST, on_host);
    gpu->latency_ns += after_launches + on_host;
    /* An unasked poll may have used up the estimate of this very work. */
    gpu->debt_ns += gpu->unasked_polls && !gpu->has_untimed_work ? rest - on_host : 0;
    /* Kernels from a full queue have small gaps between them too, but no fix would close those. */
    if (gpu->busy_streak >= CARRIED_PERIODS && !gpu->has_tiny_launches) {
        count_idle(run, gpu, IDLE_LAUNCHES, blame_copies(run, gpu, after_launches, 1));
        blame_short_gap(run, gpu, poll->at, after_waits, 1);
    } else {
        blame_short_gap(run, gpu, poll->at, after_waits + after_launches, 1);
    }
    uint64_t busy_ns = ns - after_waits - after_launches - on_host;
    count_busy(run, gpu, SLICE_BUSY, busy_ns);
    gpu->busy_polls++;
    gpu->busy_streak++;
    gpu->overlapped_polls += poll->has_rivals;
    note_activity(run, gpu, poll->at);
    return busy_ns;
}

/* For a gap that has ended by the time that its poll is added. */
static void blame_poll(struct run *run, struct gpu_watch *gpu, const struct poll *poll, uint64_t ns)
{
    add_sample(&run->watch, gpu, poll->host.stack, ns);
    if (is_in_collective(poll->host.stack))
        count_idle(run, gpu, IDLE_COLLECTIVES, ns);
    else
        blame_short_gap(run, gpu, poll->at, ns, 1);
    gpu->samples.count = gpu->gap.polls ? gpu->samples.count : 0;
}

/* Returns the busy part of `ns`. */
static uint64_t add_unasked(struct run *run, struct gpu_watch *gpu, const struct poll *poll,
                            uint64_t ns)
{
    uint64_t busy_ns = take(&gpu->backlog_ns, ns);
    gpu->unasked_polls--;
    gpu->wants_launcher = gpu->unasked_polls % 8 == 7;
    count_busy(run, gpu, SLICE_BUSY, busy_ns);
    gpu->latency_ns += ns - busy_ns;
    gpu->drain_latency_ns = gpu->launch_latency_ns = 0;
    blame_poll(run, gpu, poll, ns - busy_ns);
    note_activity(run, gpu, poll->at);
    return busy_ns;
}

/* A host that waits for a processor, or for another of its threads which works, is not asleep. */
static uint64_t awake_ns_in(const struct host_reading *host, uint64_t ns)
{
    if (host->stack)
        return is_asleep(host->stack) ? 0 : ns;
    if (host->state == HOST_RUNNABLE)
        return ns;
    return host->cpu_ns + (host->state == HOST_AWAITS_THREAD ? host->others_ns : 0);
}

static void add_idle(struct run *run, struct gpu_watch *gpu, const struct poll *poll, uint64_t ns)
{
    struct idle_gap *gap = &gpu->gap;
    gpu->busy_streak = 0;
    gpu->unasked_polls = poll->is_being_fed ? POLLS_AN_ANSWER : gpu->unasked_polls;
    gpu->has_host_function &= poll->is_over;
    gpu->has_untimed_work = false;

    gpu->backlog_ns = shorter(gpu->backlog_ns, CARRIED_PERIODS * gpu->period);
    if (poll->is_over) {
        blame_poll(run, gpu, poll, ns);
        return;
    }
    add_sample(&run->watch, gpu, poll->host.stack, ns);
    if (gap->polls++) {
        gap->watched_ns += between(gap->last_poll_at, poll->at);
        gap->awake_ns += awake_ns_in(&poll->host, between(gap->last_poll_at, poll->at));
        uint64_t *tick_ns = &run->watch.cpu_tick_ns;
        *tick_ns = poll->host.cpu_ns && (!*tick_ns || poll->host.cpu_ns < *tick_ns)
                       ? poll->host.cpu_ns
                       : *tick_ns;
    } else {
        gap->first_poll_at = poll->at;
    }
    gap->last_poll_at = poll->at;
    gap->ns += ns;
    gap->is_dozing = poll->will_doze;
}

/* NO_SUBJECT if there is no room for another name. */
static unsigned region_named(struct watch *watch, const char *name)
{
    unsigned index = 0;
    while (index < watch->region_count && strcmp(watch->region_names[index], name) != 0)
        index++;
    if (index == MAX_REGIONS)
        return NO_SUBJECT;
    if (index == watch->region_count) {
        struct text text = TEXT_IN(watch->region_names[watch->region_count]);
        text_add(&text, name);
        watch->region_count++;
    }
    return FIRST_REGION + index;
}

static void add_to_region(struct run *run, const char *name, uint64_t from, uint64_t ns,
                          uint64_t busy_ns)
{
    unsigned region = region_named(&run->watch, name);
    if (!region)
        return;
    struct tally *tally = profile_tally(&run->profile, region);
    tally->region.wall_ns += ns;
    tally->region.busy_ns += busy_ns;
    visits_add(&run->watch.visits, region - FIRST_REGION, from, from + ns, busy_ns);
}

/* After a GPU has had nothing to start and nothing to end, a late answer is as good as any. */
static bool is_late(const struct gpu_watch *gpu, const struct poll *poll, uint64_t ns)
{
    bool is_unchanged = !gpu->launches && gpu->is_busy == (poll->state == GPU_BUSY);
    return !is_unchanged && poll->state != GPU_UNSEEN &&
           ns > LATE_PERIODS * poll->period + (gpu->has_untimed_work ? LONGEST_LOAD : LATENESS);
}

/* Work that has come since the GPU was last empty may have come only a moment before the poll. */
static uint64_t due_since_last_poll(const struct gpu_watch *gpu, const struct poll *poll)
{
    bool has_restarted = poll->state != GPU_IDLE && (gpu->drains || !gpu->is_busy);
    uint64_t fresh_ns = has_restarted ? gpu->kernel_expected_ns - gpu->drained_ns : 0;
    return between(fresh_ns, gpu->expected_ns) + (gpu->is_busy ? gpu->backlog_ns : 0);
}

/*
 * The helper could not run, as in a process that was stopped, so the poll cannot speak for all the
 * time since the last. The sampled times of the work that was due speak for it instead. Returns the
 * busy part of `ns`.
 */
static uint64_t add_late(struct run *run, struct gpu_watch *gpu, const struct poll *poll,
                         uint64_t ns, uint64_t due_ns)
{
    uint64_t busy_ns = take(&gpu->backlog_ns, shorter(ns, due_ns));
    count_busy(run, gpu, SLICE_BUSY, busy_ns);
    if (poll->state == GPU_IDLE) {
        add_idle(run, gpu, poll, ns - busy_ns);
    } else {
        count_idle(run, gpu, IDLE_UNSEEN, ns - busy_ns);
        note_activity(run, gpu, poll->at);
    }
    return busy_ns;
}

/* Returns the busy part of `ns`. */
static uint64_t add_answer(struct run *run, struct gpu_watch *gpu, const struct poll *poll,
                           uint64_t ns)
{
    if (poll->state == GPU_BUSY)
        return add_busy(run, gpu, poll, ns);
    if (poll->state == GPU_BEING_FED)
        return add_unasked(run, gpu, poll, ns);
    if (poll->state == GPU_IDLE)
        add_idle(run, gpu, poll, ns);
    else
        count_idle(run, gpu, IDLE_UNSEEN, ns);
    return 0;
}

void polls_note_drain(struct gpu_watch *gpu, uint64_t at, uint64_t doubt_ns)
{
    drains_add(&gpu->drain_times, (struct drain){gpu->kernels, gpu->busy_ns, at, doubt_ns});
    gpu->unsure_launches = 0;
}

static void add_to_periods(struct run *run, struct gpu_watch *gpu)
{
    struct periods *periods = &run->watch.periods;
    uint64_t at = between(1, run->profile.gpus[gpu->ordinal].sliced_until);
    uint64_t peak_ns = (uint64_t)run->busy.peak_ns[gpu->ordinal];
    if (periods_add_work(periods, at, gpu->kernels - gpu->kernels_in_periods,
                         peak_ns - gpu->peak_ns_in_periods)) {
        gpu->kernels_in_periods = gpu->kernels;
        gpu->peak_ns_in_periods = peak_ns;
    }
    periods_note_memory(periods, resources_bytes_in(&run->resources, ON_THE_GPU, gpu->ordinal));
}

void polls_add(struct run *run, struct gpu_watch *gpu, const struct poll *poll)
{
    uint64_t from = gpu->until;
    uint64_t ns = between(from, poll->until);
    bool has_changed = gpu->is_busy != (poll->state == GPU_BUSY);
    bool was_late = is_late(gpu, poll, ns);
    uint64_t due_ns = due_since_last_poll(gpu, poll);
    gpu->until += ns;
    run->profile.gpus[gpu->ordinal].slot_ns = gpu->period = poll->period;
    gpu->busy_variance += has_changed ? (double)ns * (double)ns / 2 : 0;
    gpu->is_busy = poll->state == GPU_BUSY;
    gpu->unsure_launches += gpu->launches;
    if (gpu->is_busy && gpu->busy_streak >= CARRIED_PERIODS)
        full_queues_add_busy(run, gpu, ns);
    copies_settle(run, gpu, poll->at, poll->has_rivals);
    carry_forward(gpu, ns);
    uint64_t busy_ns =
        was_late ? add_late(run, gpu, poll, ns, due_ns) : add_answer(run, gpu, poll, ns);
    add_to_periods(run, gpu);
    if (gpu == run->watch.latest && (poll->host.stack || poll->state != GPU_IDLE))
        run->communication.host_now = poll->host.stack;
    step_follow(run, gpu);
    /* Over so many launches, those that are still queued make little difference. */
    if (poll->state == GPU_IDLE || gpu->unsure_launches >= 20 * (uint64_t)QUEUE_DEPTH)
        polls_note_drain(gpu, poll->at, 0);
    if (poll->range && gpu == run->watch.latest)
        add_to_region(run, poll->range, from, ns, busy_ns);
}

void polls_restart(struct watch *watch)
{
    FOR_EACH_GPU(gpu, watch)
    {
        gpu->polled = (struct polled_time){0};
        gpu->all_expected_ns = 0;
        memset(gpu->leads, 0, sizeof(gpu->leads));
    }
}

/*
 * A poll can hold up a launch for some tens of microseconds. So they come often only while there
 * have been few, and most seldom in a program whose pace is set by its launches.
 */
uint64_t polls_period(const struct watch *watch, unsigned slowdown)
{
    uint64_t period = SHORTEST_PERIOD;
    FOR_EACH_GPU(gpu, watch)
    {
        uint64_t hurried_ns = gpu->polled.hurried_ns;
        uint64_t worked_ns = gpu->polled.worked_ns;
        uint64_t asleep_ns = gpu->polled.asleep_ns;
        uint64_t longest = LONGEST_PERIOD + scaled(LAUNCH_BOUND_PERIOD - LONGEST_PERIOD,
                                                   share_of(hurried_ns, worked_ns));
        uint64_t wanted = longer((worked_ns + asleep_ns) / 1000,
                                 scaled(hurried_ns / 15, share_of(hurried_ns, worked_ns)));
        period = longer(period, shorter(wanted, longest));
    }
    return shorter(period * slowdown, LAUNCH_BOUND_PERIOD);
}

bool polls_expect_launches(const struct gpu_watch *gpu)
{
    return gpu->launches >= RUN_OF_LAUNCHES && gpu->busy_streak < POLLS_AN_ANSWER;
}

bool polls_can_do_without_asking(const struct gpu_watch *gpu)
{
    return gpu->unasked_polls && !gpu->has_untimed_work && !gpu->has_host_function;
}

bool polls_see_sleep(const struct watch *watch, const struct gpu_watch *gpu)
{
    return !watch->trains && gpu->gap.watched_ns >= 50 * MILLISECOND &&
           is_sleep(gpu->gap.awake_ns, gpu->gap.watched_ns);
}

uint64_t polls_idle_for(const struct watch *watch, uint64_t now)
{
    uint64_t ns = UINT64_MAX;
    FOR_EACH_GPU(gpu, watch)
    ns = shorter(ns, gpu->gap.polls ? between(gpu->gap.first_poll_at, now) : 0);
    return ns;
}
