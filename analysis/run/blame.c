#include "analysis/run/blame.h"

#include "analysis/run/history/causes.h"

enum {
    LEAD_PERIODS = 8
};

static const enum idle_cause causes[CLAIM_KINDS] = {
    [CLAIM_WAIT] = IDLE_WAITS,      [CLAIM_HOST] = IDLE_HOST,  [CLAIM_SETUP] = IDLE_CALLS,
    [CLAIM_CODE] = IDLE_CALLS,      [CLAIM_POOL] = IDLE_CALLS, [CLAIM_MANAGED] = IDLE_HOST,
    [CLAIM_COPIES] = IDLE_LAUNCHES,
};

enum idle_cause cause_of(const struct claim *claim)
{
    return claim ? causes[claim->key.kind] : IDLE_WAITS;
}

void note_activity(struct gpu_account *gpu, uint64_t at)
{
    gpu->last_at = longer(gpu->last_at, at);
    if (!gpu->has_trailing)
        return;
    for (int cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        gpu->idle_ns[cause] += gpu->trailing_ns[cause];
    memset(gpu->trailing_ns, 0, sizeof(gpu->trailing_ns));
    gpu->has_trailing = false;
}

void count_idle(struct gpu_account *gpu, enum idle_cause cause, uint64_t ns)
{
    gpu->trailing_ns[cause] += ns;
    gpu->has_trailing = true;
    causes_add(gpu, cause, ns);
}

static double idle_share(const struct gpu_account *gpu)
{
    return 1 - share_of(gpu->busy_ns, between(gpu->first_at, gpu->until));
}

void add_loss(const struct run *run, const struct gpu_account *gpu, struct stretches *stretches,
              uint64_t ns, uint64_t polls)
{
    double spare = idle_share(gpu);
    double least = spare;
    FOR_EACH_ACCOUNT (other, &run->account)
        if (works_beside(other, gpu) && idle_share(other) < least)
            least = idle_share(other);
    ns = least < spare ? scaled(ns, least / spare) : ns;
    stretches_lose(stretches, ns / gpus_at_work(&run->account, gpu), polls);
}

void blame(const struct run *run, struct gpu_account *gpu, struct stretches *stretches,
           enum idle_cause cause, uint64_t ns, uint64_t polls)
{
    count_idle(gpu, stretches && stretches->is_routine ? cause : IDLE_START_UP, ns);
    if (stretches && ns)
        add_loss(run, gpu, stretches, ns, polls);
}

/* Polls come more seldom than short waits do, so those add up, as far as a few polls can use. */
void add_lead(const struct run *run, struct gpu_account *gpu, struct claim *claim, uint64_t ns,
              bool drains)
{
    int at = 0;
    while (at < LEADS - 1 && gpu->leads[at].claim != claim)
        at++;
    uint64_t before = gpu->leads[at].claim == claim ? gpu->leads[at].ns : 0;
    uint64_t limit = longer(longer(before, ns), LEAD_PERIODS * gpu->period + gpu->gap.ns);
    memmove(gpu->leads + 1, gpu->leads, (size_t)at * sizeof(*gpu->leads));
    gpu->leads[0] = (struct lead){claim, shorter(before + ns, limit), run_submissions(run), drains};
    /* Without the earlier waits the host would block here instead, and the user cannot help that.
     */
    if (drains && !claim->is_the_users)
        memset(gpu->leads + 1, 0, (LEADS - 1) * sizeof(*gpu->leads));
}

uint64_t blame_waits(struct run *run, struct gpu_account *gpu, uint64_t ns, uint64_t polls)
{
    for (struct lead *lead = gpu->leads; lead < gpu->leads + LEADS && lead->claim && ns; lead++) {
        if (!lead->claim->stretches.is_routine ||
            run_submissions(run) - lead->submissions > QUEUE_DEPTH)
            continue;
        uint64_t taken = shorter(ns, lead->ns);
        blame(run, gpu, &lead->claim->stretches, cause_of(lead->claim), taken, polls);
        if (lead > gpu->leads && gpu->leads[0].drains) {
            lead->claim->next_wait = gpu->leads[0].claim->site;
            lead->claim->past_next_ns += taken;
        }
        lead->ns -= taken;
        ns -= taken;
    }
    return ns;
}

static void blame_launches(struct run *run, struct gpu_account *gpu, uint64_t at, uint64_t ns,
                           uint64_t polls)
{
    struct stretches *launches = &run->account.claims.launches;
    if (!ns)
        return;
    stretches_occur(launches, run_point(run, at), 0);
    blame(run, gpu, launches, IDLE_LAUNCHES, ns, polls);
}

uint64_t blame_copies(const struct run *run, struct gpu_account *gpu, uint64_t ns, uint64_t polls)
{
    uint64_t taken = gpu->copier ? scaled(ns, gpu->copy_share) : 0;
    if (taken)
        blame(run, gpu, &gpu->copier->stretches, IDLE_LAUNCHES, taken, polls);
    return ns - taken;
}

void blame_short_gap(struct run *run, struct gpu_account *gpu, uint64_t at, uint64_t ns,
                     uint64_t polls)
{
    blame_launches(run, gpu, at, blame_waits(run, gpu, blame_copies(run, gpu, ns, polls), polls),
                   polls);
}

void blame_latency(struct run *run, struct gpu_account *gpu, uint64_t at, uint64_t ns)
{
    blame_short_gap(run, gpu, at, ns, 1);
}
