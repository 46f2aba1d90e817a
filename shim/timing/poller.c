#include "shim/timing/poller.h"

#include <sys/resource.h>
#include <unistd.h>

#include "shim/callsite/nvtx.h"
#include "shim/process/allowance.h"
#include "shim/timing/counters.h"
#include "shim/timing/host_state.h"
#include "shim/timing/questions.h"
#include "shim/timing/sampler.h"
#include "shim/timing/tracing.h"
#include "shim/track/queue.h"

/* It costs the host a system call to end a doze. */
#define DOZE_AFTER (2 * SECOND)
#define LONGEST_IDLE_PERIOD (5 * MILLISECOND)
#define DOZE (100 * MILLISECOND)

enum {
    /* Reading the host may take this part of the time from one poll to the next. */
    READINGS_PART = 10,
    READINGS_AVERAGED = 64,
};

/* The time between two launches of a run. */
enum {
    NATIVE_LAUNCH_GAP_NS = 20000,
    PYTHON_LAUNCH_GAP_NS = 150000,
};

/*
 * Time is cut into slots, and each has one poll at a random moment within it. So the polls cannot
 * fall in step with a loop, and each stands for its whole slot.
 */
static struct poller {
    bool enabled, is_dozing;
    uint64_t period, due_at, slot_end;
    uint64_t random;
    struct host_clocks clocks[MAX_GPUS];
    double reading_ns;
    bool counts_faults;
    long faults, blocks_read;
} poller;

static struct questions questions;

void poller_start(const struct start *start)
{
    poller = (struct poller){start->setup.timing, .is_dozing = true};
    if (poller.enabled)
        trace_next_work(true, true);
}

void poller_after_fork(void)
{
    poller = (struct poller){0};
}

/* The system's id of the thread that gave the GPU its latest work. */
static int feeder_of(const struct gpu_watch *gpu)
{
    const struct thread *thread = gpu ? threads_first() : NULL;
    while (thread && thread->number != gpu->feeder)
        thread = thread->next;
    return thread ? thread->id : getpid();
}

/* The driver marks a fault that brings managed memory back as a major one. So is one that reads a
 * file, but that also counts as input. */
static uint64_t new_managed_faults(void)
{
    struct rusage usage;
    if (getrusage(RUSAGE_SELF, &usage) != 0)
        return 0;
    bool counts = poller.counts_faults && usage.ru_inblock == poller.blocks_read;
    uint64_t faults = counts ? (uint64_t)(usage.ru_majflt - poller.faults) : 0;
    poller.counts_faults = true;
    poller.faults = usage.ru_majflt;
    poller.blocks_read = usage.ru_inblock;
    return faults;
}

/* What one round of polls knows of each GPU. */
struct round {
    int gpu_limit;
    uint64_t works[MAX_GPUS];    /* when it was last looked at; 0 if it has had no work */
    uint64_t being_fed, unasked; /* a bit for each */
    int feeders[MAX_GPUS];
    struct host_reading hosts[MAX_GPUS];
    uint64_t reading_ns; /* that the helper usually needs for those; 0 if it read none */
};

static void note_works(struct round *round, const struct watch *watch)
{
    round->gpu_limit = watch->gpu_limit;
    for (int i = 0; i < round->gpu_limit; i++)
        round->works[i] = watch->gpus[i] ? watch->gpus[i]->works : 0;
}

/*
 * A question and a launch take the same lock in the driver, and a launch that has to wait for it
 * loses about 100 us. So the helper first watches for a moment whether launches are coming.
 */
static void look_for_launches(struct round *round, const struct watch *watch)
{
    bool is_expected = false;
    FOR_EACH_GPU(gpu, watch)
    is_expected |= polls_expect_launches(gpu);
    note_works(round, watch);
    if (!is_expected)
        return;
    struct timespec moment = {.tv_nsec =
                                  watch->has_python ? PYTHON_LAUNCH_GAP_NS : NATIVE_LAUNCH_GAP_NS};
    close_linter();
    nanosleep(&moment, NULL);
    open_linter();
    for (int i = 0; i < round->gpu_limit; i++) {
        if (!round->works[i] || watch->gpus[i]->works == round->works[i])
            continue;
        round->being_fed |= UINT64_C(1) << i;
        round->unasked |= (uint64_t)polls_can_do_without_asking(watch->gpus[i]) << i;
    }
    note_works(round, watch);
}

/*
 * Work that comes while the host is being read must not end the gap before the poll is in it. So
 * the events wait meanwhile, and that work is asked for its place beforehand.
 */
static void read_hosts(struct round *round, const struct watch *watch)
{
    uint64_t wanted = 0;
    const struct site *last_calls[MAX_GPUS];
    for (int i = 0; i < round->gpu_limit; i++) {
        last_calls[i] = round->works[i] ? watch->gpus[i]->before.site : NULL;
        enum gpu_state state = round->works[i] ? questions.gpus[i].state : GPU_UNSEEN;
        wanted |= (uint64_t)(state == GPU_IDLE || state == GPU_BEING_FED) << i;
        if (state == GPU_IDLE && watch->gpus[i]->works == round->works[i] &&
            !polls_see_sleep(watch, watch->gpus[i]))
            trace_next_work(poller.is_dozing, false);
    }
    if (!wanted)
        return;
    close_linter();
    uint64_t began = ns_on(CLOCK_THREAD_CPUTIME_ID);
    for (int i = 0, last = -1; i < round->gpu_limit; i++) {
        if (!(wanted >> i & 1))
            continue;
        struct host_question question = {round->feeders[i], round->works[i], poller.period,
                                         last_calls[i]};
        round->hosts[i] = last >= 0 && round->feeders[last] == round->feeders[i]
                              ? round->hosts[last]
                              : host_state_read(&poller.clocks[i], question);
        last = i;
    }
    poller.reading_ns +=
        ((double)(ns_on(CLOCK_THREAD_CPUTIME_ID) - began) - poller.reading_ns) / READINGS_AVERAGED;
    round->reading_ns = (uint64_t)poller.reading_ns;
    reopen_linter();
}

/* Work that came while the driver was being asked has ended the gap that the answer saw. */
static void add_poll(struct linter *linter, const struct round *round, int ordinal,
                     struct poll poll)
{
    struct gpu_watch *gpu = linter->run.watch.gpus[ordinal];
    poll.state = questions.gpus[ordinal].state;
    poll.has_rivals = questions.gpus[ordinal].streams > 1;
    poll.is_over = gpu->works != round->works[ordinal];
    poll.is_being_fed = round->being_fed >> ordinal & 1;
    poll.host = round->hosts[ordinal];
    linter_add_poll(linter, ordinal, &poll);
}

static void arrange_tracing(struct watch *watch)
{
    bool has_gap = false;
    bool has_sleep = false;
    bool wants_place = watch->wants_samples;
    FOR_EACH_GPU(gpu, watch)
    {
        has_sleep |= polls_see_sleep(watch, gpu);
        has_gap |= gpu->gap.polls && !polls_see_sleep(watch, gpu);
        wants_place |= gpu->wants_launcher;
    }
    if (has_gap || wants_place || poller.is_dozing)
        trace_next_work(poller.is_dozing, wants_place);
    else if (has_sleep)
        trace_nothing();
    if (watch->wanted_places)
        trace_burst(watch->wanted_places);
    if (watch->wants_samples)
        sampler_hurry();
    watch->wanted_places = 0;
    watch->wants_samples = false;
}

static void plan_slot(uint64_t start)
{
    poller.slot_end = start + poller.period;
    poller.due_at = start + random_next(&poller.random) % longer(poller.period, 1);
}

static void plan_next(const struct watch *watch, uint64_t now, uint64_t idle_for,
                      uint64_t reading_ns)
{
    /* The longer a gap, the less its exact end matters. */
    poller.period = longer(polls_period(watch, allowance_slowdown(PROBE_POLLS, now)),
                           shorter(idle_for / 64, LONGEST_IDLE_PERIOD));
    poller.period = longer(poller.period, READINGS_PART * reading_ns);
    if (poller.is_dozing)
        poller.slot_end = poller.due_at = now + DOZE;
    else
        plan_slot(longer(poller.slot_end, now));
}

/* One that is still in the driver counts too. */
static uint64_t calls_so_far(void)
{
    uint64_t calls = 0;
    for (const struct thread *thread = threads_first(); thread; thread = thread->next)
        calls += thread->written + (thread->launching != 0);
    return calls;
}

/* A question holds a lock of the driver's, so it can delay a call that the host makes meanwhile. */
static void ask_driver(void)
{
    uint64_t calls = calls_so_far();
    uint64_t began_at = clock_ns();
    questions_ask(&questions);
    if (questions.count && calls_so_far() != calls)
        allowance_pay(PROBE_POLLS, clock_ns() - began_at);
}

static void poll_gpus(void)
{
    struct round round = {0};
    struct linter *linter = open_linter();
    struct run *run = &linter->run;
    look_for_launches(&round, &run->watch);
    char range[RANGE_NAME_BYTES];
    struct poll poll = {clock_ns(), .period = poller.period,
                        .range =
                            nvtx_range_for(feeder_of(run->watch.latest), range) ? range : NULL};
    questions_list(&questions, run, round.unasked);
    for (int i = 0; i < round.gpu_limit; i++)
        round.feeders[i] = feeder_of(run->watch.gpus[i]);
    close_linter();
    ask_driver();
    open_linter();
    read_hosts(&round, &run->watch);
    questions_note_answers(&questions, run);
    if (run->managed.site)
        linter_add_faults(linter, new_managed_faults(), poll.at);
    uint64_t idle_for = polls_idle_for(&run->watch, poll.at);
    poll.until = longer(poller.slot_end, poll.at);
    poll.will_doze = poller.is_dozing = idle_for >= DOZE_AFTER && !questions.count;
    for (int i = 0; i < round.gpu_limit; i++)
        if (round.works[i])
            add_poll(linter, &round, i, poll);
    arrange_tracing(&run->watch);
    plan_next(&run->watch, clock_ns(), idle_for, round.reading_ns);
    close_linter();
}

uint64_t poller_turn(void)
{
    if (!poller.enabled)
        return UINT64_MAX;
    if (poller.is_dozing && poller.period && !tracing_awaits_work()) {
        poller.is_dozing = false;
        plan_slot(clock_ns());
    }
    if (clock_ns() >= poller.due_at) {
        poll_gpus();
        counters_turn();
    }
    return between(clock_ns(), poller.due_at);
}
