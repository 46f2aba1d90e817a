#include "analysis/rules/site_stats.h"

#include <inttypes.h>
#include <stdlib.h>

struct site_stats *stats_at(const struct site *site, const struct rule *rule)
{
    struct site_stats *stats = site ? site->stats : NULL;
    while (stats && stats->rule != rule)
        stats = stats->next_here;
    return stats;
}

static struct site_stats *add_stats(const struct wait_case *wait, uint64_t progress)
{
    struct site *site = wait->event->wait.site;
    struct site_stats *stats =
        calloc(1, sizeof(*stats) + check_of(wait->rule, AT_site)->state_bytes);
    if (!stats)
        return NULL;
    *stats = (struct site_stats){*wait->newest, site->stats, wait->rule,
                                 site,          progress,    .state = stats + 1};
    return *wait->newest = site->stats = stats;
}

static uint64_t own_progress(const struct run *run, int gpu)
{
    return gpu < 0 ? 0 : run->gpus[gpu].progress;
}

static struct gpu_calls *calls_on_its_gpu(struct site_stats *stats, const struct wait_case *wait)
{
    const struct context *context = wait->run->streams.contexts[wait->event->context];
    int gpu = context ? context->gpu->ordinal : -1;
    struct gpu_calls *calls = stats->gpus;
    while (calls && calls->gpu != gpu)
        calls = calls->next;
    if (calls || !(calls = malloc(sizeof(*calls))))
        return calls;
    *calls = (struct gpu_calls){stats->gpus, gpu, 0, run_progress(wait->run),
                                own_progress(wait->run, gpu)};
    return stats->gpus = calls;
}

/* The thread has come from another GPU, and all the launches since are all that this one has. */
static bool is_a_turn(const struct site_stats *stats, const struct gpu_calls *calls,
                      const struct wait_case *wait)
{
    uint64_t launches = run_progress(wait->run) - stats->last_progress;
    return wait->thread == stats->last_thread && calls->gpu != stats->last_gpu &&
           calls->gpu == wait->run->last_gpu && wait->event->wait.duration >= REAL_WAIT_NS &&
           launches && launches == own_progress(wait->run, calls->gpu) - calls->last_own;
}

static void count_on_gpu(struct gpu_calls *calls, const struct wait_case *wait)
{

    calls->returns += run_progress(wait->run) != calls->last_progress;
    calls->last_progress = run_progress(wait->run);
    calls->last_own = own_progress(wait->run, calls->gpu);
}

struct site_stats *count_call(const struct wait_case *wait)
{
    const struct event *event = wait->event;
    uint64_t progress = run_progress(wait->run);
    struct site_stats *stats = stats_at(event->wait.site, wait->rule);
    if (!stats && !(stats = add_stats(wait, progress)))
        return NULL;
    struct gpu_calls *calls = calls_on_its_gpu(stats, wait);
    if (!calls)
        return NULL;
    stats->turns += is_a_turn(stats, calls, wait);
    count_on_gpu(calls, wait);
    stats->returns = longer(stats->returns, calls->returns);
    stats->calls++;
    stats->blocked_ns += event->wait.duration;
    stats->bytes += bytes_of_copy(event);

    stats->last_progress = progress;
    stats->last_thread = wait->thread;
    stats->last_gpu = calls->gpu;
    return stats;
}

bool gpus_take_turns(const struct site_stats *stats, const struct thresholds *thresholds)
{
    return stats->turns >= (uint64_t)SHARED_THRESHOLD(thresholds, REPEATS) &&
           stats->turns * 2 >= stats->calls;
}

uint64_t launches_between(const struct site_case *site)
{
    return site->loop.turns.kernels / longer(site->loop.turns.returns, 1);
}

void add_blocked_calls(struct text *cost, uint64_t calls, const char *name, uint64_t blocked_ns)
{
    text_addf(cost, "%" PRIu64 " calls of %s blocked the host for %s", calls, name,
              word_duration(blocked_ns).s);
}

void add_pace(struct text *facts, const struct site_case *site)
{
    if (launches_between(site) > 1)
        text_addf(facts, ", about every %" PRIu64 " launches", launches_between(site));
    else if (site->loop.turns.returns)
        text_add(facts, ", after every launch");
}

void add_bandwidth(struct text *facts, const struct copy_totals *copies)
{
    text_addf(facts, ", at about %s GB/s",
              word_decimal((double)copies->bytes / (double)longer(copies->ns, 1), 1).s);
}

const struct copy_totals *large_copies_at(const struct site_case *site)
{
    const struct copy_totals *copies =
        &account_of_claim(site->run, site->stats->site->claims[CLAIM_WAIT])->tally.large_copies;
    return copies->bytes * 2 > site->stats->bytes ? copies : NULL;
}
