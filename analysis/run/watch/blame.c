#include "analysis/run/watch/blame.h"

#include <stdlib.h>

enum {
    LEAD_PERIODS = 8
};

static const enum idle_cause causes[CLAIM_KINDS] = {
    [CLAIM_WAIT] = IDLE_WAITS,      [CLAIM_HOST] = IDLE_HOST,         [CLAIM_SETUP] = IDLE_CALLS,
    [CLAIM_CODE] = IDLE_CALLS,      [CLAIM_POOL] = IDLE_CALLS,        [CLAIM_MANAGED] = IDLE_HOST,
    [CLAIM_COPIES] = IDLE_LAUNCHES, [CLAIM_LAUNCHES] = IDLE_LAUNCHES, [CLAIM_STACK] = IDLE_HOST,
};

enum idle_cause cause_of(const struct claim *claim)
{
    return claim ? causes[claim->key.kind] : IDLE_WAITS;
}

struct reason reason_of(const struct claim *claim, enum idle_cause cause)
{
    return claim && claim->is_routine
               ? (struct reason){claim->subject, (uint8_t)cause, claim->scale}
               : (struct reason){.cause = IDLE_START_UP};
}

void note_activity(struct run *run, struct gpu_watch *gpu, uint64_t at)
{
    struct gpu_extent *extent = &run->profile.gpus[gpu->ordinal];
    extent->last_at = longer(extent->last_at, at);
    if (gpu->has_trailing)
        profile_settle(&run->profile, gpu->ordinal);
    gpu->has_trailing = false;
}

void count_busy(struct run *run, struct gpu_watch *gpu, enum slice_kind kind, uint64_t ns)
{
    gpu->busy_ns += ns;
    gpu->polled.worked_ns += ns;
    periods_add_busy(&run->watch.periods, run->profile.gpus[gpu->ordinal].sliced_until, ns);
    profile_add(&run->profile,
                (struct slice){.ns = ns, .kind = (uint8_t)kind, (uint8_t)gpu->ordinal});
}

static bool make_room_for(struct watch *watch, const struct stack *stack)
{
    if (stack->number < watch->stack_limit)
        return true;
    size_t limit = shorter(stack->number + stack->number / 4 + 64U, MAX_STACKS);
    struct stack **stacks = realloc((void *)watch->stacks, limit * sizeof(struct stack *));
    if (!stacks)
        return false;
    memset((void *)(stacks + watch->stack_limit), 0,
           (limit - watch->stack_limit) * sizeof(struct stack *));
    watch->stacks = stacks;
    watch->stack_limit = limit;
    return true;
}

static void note_running(struct watch *watch, struct stack *stack, uint64_t ns)
{
    watch->bare_ns += is_bare(stack) ? ns : 0;
    if (!is_running_natively(stack))
        return;
    stack->polled_ns += ns;
    stack->bare_ns += watch->bare_ns;
    watch->bare_ns = 0;
}

void add_sample(struct watch *watch, struct gpu_watch *gpu, struct stack *stack, uint64_t ns)
{
    if (!stack || !make_room_for(watch, stack))
        return;
    watch->stacks[stack->number] = stack;
    watch->stacks_read++;
    note_running(watch, stack, ns);
    watch->has_python_stacks |= stack->users && stack->users->key.function->is.kind == FRAME_PYTHON;
    samples_add(&gpu->samples, stack, ns);
}

static enum idle_cause first_cause(const struct slice *slice)
{
    return slice->wait.line ? slice->wait.cause : slice->host.cause;
}

static void add_slice(struct run *run, struct slice slice)
{
    periods_add_idle(&run->watch.periods, run->profile.gpus[slice.gpu].sliced_until, slice.ns,
                     first_cause(&slice), slice.stack ? run->watch.stacks[slice.stack] : NULL);
    profile_add(&run->profile, slice);
}

/* A slice with no stack of its own is divided among those of the gap. */
static void add_by_stack(struct run *run, const struct gpu_watch *gpu, struct slice slice,
                         bool is_in_call)
{
    struct stack_sample *parts = run->watch.slice_parts;
    size_t count = slice.stack ? 0 : samples_divide(&gpu->samples, slice.ns, is_in_call, parts);
    if (!count)
        add_slice(run, slice);
    for (size_t i = 0; i < count; i++, slice.polls = 0) {
        slice.ns = parts[i].ns;
        slice.stack = parts[i].stack->number;
        add_slice(run, slice);
    }
}

static void add_idle(struct run *run, struct gpu_watch *gpu, struct slice slice, bool is_in_call)
{
    if (!slice.ns)
        return;
    enum idle_cause cause = first_cause(&slice);
    gpu->polled.hurried_ns += cause == IDLE_LAUNCHES ? slice.ns : 0;
    gpu->polled.worked_ns += cause < IDLE_START_UP || cause == IDLE_COLLECTIVES ? slice.ns : 0;
    gpu->polled.asleep_ns += cause == IDLE_ASLEEP ? slice.ns : 0;
    slice.gpu = (uint8_t)gpu->ordinal;
    slice.is_trailing = true;
    gpu->has_trailing = true;
    add_by_stack(run, gpu, slice, is_in_call);
}

void count_idle(struct run *run, struct gpu_watch *gpu, enum idle_cause cause, uint64_t ns)
{
    add_idle(run, gpu, (struct slice){.ns = ns, .host.cause = (uint8_t)cause}, false);
}

void note_loss(struct run *run, struct claim *claim, uint64_t ns)
{
    if (!ns || !claim || !claim->is_routine)
        return;
    uint64_t *largest_ns = &tally_of(run, claim)->peaks.lost_ns[claim->scale];
    claim->lost_ns += ns;
    claim->turn_lost_ns += ns;
    *largest_ns = longer(*largest_ns, claim->turn_lost_ns);
}

void blame(struct run *run, struct gpu_watch *gpu, struct claim *claim, enum idle_cause cause,
           uint64_t ns, uint64_t polls)
{
    add_idle(run, gpu, (struct slice){.ns = ns, polls, .host = reason_of(claim, cause)}, true);
    note_loss(run, claim, ns);
}

void count_saving(struct run *run, const struct gpu_watch *gpu, struct claim *claim, uint64_t ns,
                  uint64_t polls)
{
    if (claim->is_routine)
        profile_add(&run->profile, (struct slice){.ns = ns,
                                                  polls,
                                                  SLICE_SAVING,
                                                  (uint8_t)gpu->ordinal,
                                                  reason_of(claim, cause_of(claim))});
    note_loss(run, claim, ns);
}

/* Several short waits can fall between two polls, so a poll is charged to their sum. */
void add_lead(const struct run *run, struct gpu_watch *gpu, struct claim *claim, uint64_t ns,
              bool drains)
{
    int at = 0;
    while (at < LEADS - 1 && gpu->leads[at].claim != claim)
        at++;
    uint64_t before = gpu->leads[at].claim == claim ? gpu->leads[at].ns : 0;
    uint64_t limit = longer(longer(before, ns), LEAD_PERIODS * gpu->period + gpu->gap.ns);
    memmove(gpu->leads + 1, gpu->leads, (size_t)at * sizeof(*gpu->leads));
    gpu->leads[0] = (struct lead){claim, shorter(before + ns, limit), run_submissions(run), drains};
    /* The user cannot remove a library's wait, so removing the waits before it would gain nothing.
     */
    if (drains && !claim->is_the_users)
        memset(gpu->leads + 1, 0, (LEADS - 1) * sizeof(*gpu->leads));
}

/* Each wait takes as much of the slice as the host was blocked in it. Returns what is left. */
static uint64_t give_to_waits(struct run *run, struct gpu_watch *gpu, struct slice idle,
                              uint64_t least_returns)
{
    for (struct lead *lead = gpu->leads; lead < gpu->leads + LEADS && lead->claim && idle.ns;
         lead++) {
        if (!lead->claim->is_routine || lead->claim->returns < least_returns ||
            run_submissions(run) - lead->submissions > QUEUE_DEPTH)
            continue;
        struct slice part = idle;
        part.ns = shorter(idle.ns, lead->ns);
        part.wait = reason_of(lead->claim, cause_of(lead->claim));
        add_idle(run, gpu, part, false);
        note_loss(run, lead->claim, part.ns);
        if (lead > gpu->leads && gpu->leads[0].drains) {
            lead->claim->next_wait = gpu->leads[0].claim->site;
            tally_of(run, lead->claim)->past_next_ns += part.ns;
        }
        lead->ns -= part.ns;
        idle.ns -= part.ns;
    }
    return idle.ns;
}

uint64_t blame_waits(struct run *run, struct gpu_watch *gpu, uint64_t ns, uint64_t polls)
{
    return give_to_waits(run, gpu, (struct slice){.ns = ns, polls}, RETURNS_OF_A_LOOP);
}

/* A wait gives the GIL away. Its holder ran meanwhile, so the host would have been no further. */
uint64_t count_host_time(struct run *run, struct gpu_watch *gpu, struct slice idle)
{
    if (!idle.stack || !is_held_by_gil(run->watch.stacks[idle.stack]))
        idle.ns = give_to_waits(run, gpu, idle, 0);
    add_idle(run, gpu, idle, false);
    return idle.ns;
}

uint64_t blame_copies(struct run *run, struct gpu_watch *gpu, uint64_t ns, uint64_t polls)
{
    uint64_t taken = gpu->copier ? scaled(ns, gpu->copy_share) : 0;
    blame(run, gpu, gpu->copier, IDLE_LAUNCHES, taken, polls);
    return ns - taken;
}

void blame_launches(struct run *run, struct gpu_watch *gpu, uint64_t at, struct slice idle)
{
    struct claims *claims = &run->watch.claims;
    if (claims->launches || (claims->launches = claim_at(claims, NULL, CLAIM_LAUNCHES)))
        claim_occur(claims->launches, tally_of(run, claims->launches), run_point(run, at), 0);
    idle.host = reason_of(claims->launches, IDLE_LAUNCHES);
    note_loss(run, claims->launches, count_host_time(run, gpu, idle));
}

void blame_short_gap(struct run *run, struct gpu_watch *gpu, uint64_t at, uint64_t ns,
                     uint64_t polls)
{
    if ((ns = blame_waits(run, gpu, blame_copies(run, gpu, ns, polls), polls)))
        blame_launches(run, gpu, at, (struct slice){.ns = ns, polls});
}
