#include "analysis/run/polls.h"

#include <stdlib.h>

#include "analysis/run/blame.h"
#include "analysis/run/loops/copies.h"
#include "analysis/run/loops/full_queues.h"

/*
 * A stream counts as busy from a launch until the driver learns that the kernel has ended, which
 * is longer than the kernel runs. On Hopper that adds at least the first after a wait, up to the
 * second on an idle GPU, and up to the third on a busy one.
 */
#define DRAIN_LATENCY UINT64_C(2500)
#define LAUNCH_LATENCY (5 * MICROSECOND)
#define QUEUED_LATENCY UINT64_C(1200)

#define SHORTEST_PERIOD (250 * MICROSECOND)
#define LONGEST_PERIOD (10 * MILLISECOND)
#define LAUNCH_BOUND_PERIOD (40 * MILLISECOND)

enum {
    /* Polls sample the time, so what falls due between two of them may be used by the next few. */
    CARRIED_PERIODS = 8,
    POLLS_AN_ANSWER = 32,
    RUN_OF_LAUNCHES = 8,
    SLOWEST_BYTES_A_NS = 2,
    FASTEST_BYTES_A_NS = 64,
    DEVICE_SPEED_UP = 50,
};

struct gpu_account *polls_account(struct run *run, unsigned context, uint64_t time)
{
    const struct context *known = run->streams.contexts[context];
    if (!known || !run->setup.timing)
        return NULL;
    int ordinal = known->gpu->ordinal;
    struct gpu_account **gpu = &run->account.gpus[ordinal];
    if (*gpu || !(*gpu = calloc(1, sizeof(**gpu))))
        return *gpu;
    (*gpu)->first_at = (*gpu)->last_at = (*gpu)->until = time;
    (*gpu)->period = SHORTEST_PERIOD;
    if (ordinal >= run->account.gpu_limit)
        run->account.gpu_limit = ordinal + 1;
    return *gpu;
}

void polls_add_copy(struct gpu_account *gpu, enum stream_op op, uint64_t bytes)
{
    bytes /= op == OP_COPY_IN || op == OP_COPY_OUT ? 1 : DEVICE_SPEED_UP;
    gpu->longest_copies_ns += LAUNCH_LATENCY + bytes / SLOWEST_BYTES_A_NS;
    polls_add_work(gpu, MICROSECOND + bytes / FASTEST_BYTES_A_NS);
}

static uint64_t take(uint64_t *from, uint64_t wanted)
{
    uint64_t taken = shorter(*from, wanted);
    *from -= taken;
    return taken;
}

static void carry_forward(struct gpu_account *gpu, uint64_t ns)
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

    if (gpu->launches)
        gpu->has_tiny_launches = gpu->expected_ns < gpu->timed_launches * LAUNCH_LATENCY;
    gpu->launches = gpu->timed_launches = gpu->expected_ns = gpu->drains = 0;
}

/* Busy time that no kernel's estimate explains means that some kernel has slowed down. */
static void note_unexplained(struct run *run, struct gpu_account *gpu, uint64_t ns)
{
    gpu->unexplained_ns += ns;
    if (gpu->unexplained_ns < longer(2 * MILLISECOND, gpu->busy_ns / 20))
        return;
    gpu->unexplained_ns = 0;
    run->account.wants_samples = true;
}

/* Returns how much of `ns` the GPU was really busy for. */
static uint64_t add_busy(struct run *run, struct gpu_account *gpu, const struct poll *poll,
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
    count_idle(gpu, IDLE_HOST, on_host);
    gpu->latency_ns += after_launches + on_host;
    /* An unasked poll may have used up the estimate of this very work. */
    gpu->debt_ns += gpu->unasked_polls && !gpu->has_untimed_work ? rest - on_host : 0;
    /* Kernels from a full queue have small gaps between them too, but no fix would close those. */
    if (gpu->busy_streak >= CARRIED_PERIODS && !gpu->has_tiny_launches) {
        count_idle(gpu, IDLE_LAUNCHES, blame_copies(run, gpu, after_launches, 1));
        blame_latency(run, gpu, poll->at, after_waits);
    } else {
        blame_latency(run, gpu, poll->at, after_waits + after_launches);
    }
    uint64_t busy_ns = ns - after_waits - after_launches - on_host;
    gpu->busy_ns += busy_ns;
    gpu->busy_polls++;
    gpu->busy_streak++;
    gpu->overlapped_polls += poll->has_rivals;
    note_activity(gpu, poll->at);
    return busy_ns;
}

/* Returns the busy part of `ns`. */
static uint64_t add_unasked(struct run *run, struct gpu_account *gpu, const struct poll *poll,
                            uint64_t ns)
{
    uint64_t busy_ns = take(&gpu->backlog_ns, ns);
    gpu->unasked_polls--;
    gpu->wants_launcher = gpu->unasked_polls % 8 == 7;
    gpu->busy_ns += busy_ns;
    gpu->latency_ns += ns - busy_ns;
    gpu->drain_latency_ns = gpu->launch_latency_ns = 0;
    blame_latency(run, gpu, poll->at, ns - busy_ns);
    note_activity(gpu, poll->at);
    return busy_ns;
}

static void add_idle(struct run *run, struct gpu_account *gpu, const struct poll *poll, uint64_t ns)
{
    struct idle_gap *gap = &gpu->gap;
    gpu->busy_streak = 0;
    gpu->unasked_polls = poll->is_being_fed ? POLLS_AN_ANSWER : gpu->unasked_polls;
    gpu->has_host_function &= poll->is_over;
    gpu->has_untimed_work = false;

    gpu->backlog_ns = shorter(gpu->backlog_ns, CARRIED_PERIODS * gpu->period);
    if (poll->is_over) {
        blame_latency(run, gpu, poll->at, ns);
        return;
    }
    if (gap->polls++) {
        gap->watched_ns += between(gap->last_poll_at, poll->at);
        gap->cpu_ns += poll->host.cpu_ns;
        uint64_t *tick_ns = &run->account.cpu_tick_ns;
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

static void add_to_range(struct account *account, const char *name, uint64_t from, uint64_t ns,
                         uint64_t busy_ns)
{
    struct range_account *range = account->ranges;
    while (range < account->ranges + account->range_count && strcmp(range->name, name) != 0)
        range++;
    if (range == account->ranges + MAX_RANGES)
        return;
    if (range == account->ranges + account->range_count) {
        struct text text = TEXT_IN(range->name);
        text_add(&text, name);
        account->range_count++;
    }
    range->wall_ns += ns;
    range->busy_ns += busy_ns;
    visits_add(&account->visits, (uint32_t)(range - account->ranges), from, from + ns, busy_ns);
}

void polls_add(struct run *run, struct gpu_account *gpu, const struct poll *poll)
{
    uint64_t from = gpu->until;
    uint64_t ns = between(from, poll->until);
    uint64_t busy_ns = 0;
    gpu->until += ns;
    gpu->period = poll->period;
    gpu->busy_variance +=
        gpu->is_busy != (poll->state == GPU_BUSY) ? (double)ns * (double)ns / 2 : 0;
    gpu->is_busy = poll->state == GPU_BUSY;
    if (gpu->is_busy && gpu->busy_streak >= CARRIED_PERIODS)
        full_queues_add_busy(run, gpu, ns);
    copies_settle(run, gpu, poll->at, poll->has_rivals);
    carry_forward(gpu, ns);
    if (poll->state == GPU_BUSY)
        busy_ns = add_busy(run, gpu, poll, ns);
    else if (poll->state == GPU_BEING_FED)
        busy_ns = add_unasked(run, gpu, poll, ns);
    else if (poll->state == GPU_IDLE)
        add_idle(run, gpu, poll, ns);
    else
        count_idle(gpu, IDLE_UNSEEN, ns);
    if (busy_ns)
        bins_add(&gpu->bins, from - gpu->first_at, between(gpu->first_at, gpu->until), busy_ns);
    if (poll->range && gpu == run->account.latest)
        add_to_range(&run->account, poll->range, from, ns, busy_ns);
}

static struct polled_time polled_time(const struct gpu_account *gpu)
{
    const uint64_t *idle = gpu->idle_ns;
    return (struct polled_time){idle[IDLE_LAUNCHES],
                                gpu->busy_ns + idle[IDLE_LAUNCHES] + idle[IDLE_WAITS] +
                                    idle[IDLE_CALLS] + idle[IDLE_HOST],
                                idle[IDLE_ASLEEP]};
}

void polls_restart_period(struct account *account)
{
    FOR_EACH_ACCOUNT (gpu, account)
        gpu->before_restart = polled_time(gpu);
}

/*
 * A poll can hold up a launch for some tens of microseconds. So they come often only while there
 * have been few, and most seldom in a program whose pace is set by its launches.
 */
uint64_t polls_period(const struct account *account)
{
    uint64_t period = SHORTEST_PERIOD;
    FOR_EACH_ACCOUNT (gpu, account) {
        struct polled_time all = polled_time(gpu);
        uint64_t hurried_ns = between(gpu->before_restart.hurried_ns, all.hurried_ns);
        uint64_t worked_ns = between(gpu->before_restart.worked_ns, all.worked_ns);
        uint64_t asleep_ns = between(gpu->before_restart.asleep_ns, all.asleep_ns);
        uint64_t longest = LONGEST_PERIOD + scaled(LAUNCH_BOUND_PERIOD - LONGEST_PERIOD,
                                                   share_of(hurried_ns, worked_ns));
        uint64_t wanted = longer((worked_ns + asleep_ns) / 1000,
                                 scaled(hurried_ns / 15, share_of(hurried_ns, worked_ns)));
        period = longer(period, shorter(wanted, longest));
    }
    return period;
}

bool polls_expect_launches(const struct gpu_account *gpu)
{
    return gpu->launches >= RUN_OF_LAUNCHES && gpu->busy_streak < POLLS_AN_ANSWER;
}

bool polls_can_do_without_asking(const struct gpu_account *gpu)
{
    return gpu->unasked_polls && !gpu->has_untimed_work && !gpu->has_host_function;
}

bool polls_see_sleep(const struct account *account, const struct gpu_account *gpu)
{
    return !account->trains && gpu->gap.watched_ns >= 50 * MILLISECOND &&
           is_sleep(gpu->gap.cpu_ns, gpu->gap.watched_ns);
}

uint64_t polls_idle_for(const struct account *account, uint64_t now)
{
    uint64_t ns = UINT64_MAX;
    FOR_EACH_ACCOUNT (gpu, account)
        ns = shorter(ns, gpu->gap.polls ? between(gpu->gap.first_poll_at, now) : 0);
    return ns;
}
