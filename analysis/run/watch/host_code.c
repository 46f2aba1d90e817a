#include "analysis/run/watch/host_code.h"

#include "analysis/run/watch/blame.h"

/*
 * One launch of an optimiser takes the lists of all parameters. This allows for 1,000 of them at an
 * estimated 20 us apiece. An optimiser that takes longer is assumed to compute on the host.
 */
#define LONGEST_OPTIMISER_LAUNCH (20 * MILLISECOND)

enum {
    /* So few polls meet a loop's functions only now and then, and each of them once a first time.
     */
    FEW_POLLS = 2,
    /* A program that has issued this many kernels since its last new one has left its start-up. */
    SETTLED_KERNELS = 32,
    /* A call may compile or plan this often while it warms up for several shapes. */
    WARM_UP_SHAPES = 10,
};

static bool has_settled(const struct run *run)
{
    return run_progress(run) >= run->watch.settled_at + SETTLED_KERNELS;
}

/* Compilation brings new kernels, so there they do not show start-up. */
static void come_round(struct run *run, struct claim *claim, const struct stack *stack, uint64_t at)
{
    struct point now = run_point(run, at);
    now.configurations = stack->activity == COMPILING ? 0 : now.configurations;
    claim_occur(claim, tally_of(run, claim), now, 0);
}

/* Whether only the rest of the run will tell the pause from start-up. */
static bool is_in_doubt(const struct run *run, const struct claim *claim, const struct stack *stack)
{
    if (!claim || !has_named_cause(claim))
        return false;
    bool meets_a_shape = stack->activity == COMPILING || stack->activity == PLANNING;
    return claim->is_routine ? meets_a_shape && claim->returns < WARM_UP_SHAPES : has_settled(run);
}

/* Since its last new kernel, the program has not had the launches to pass once over all of them. */
static bool is_in_first_step(const struct run *run)
{
    return run_progress(run) < run->watch.settled_at + run->configuration_count;
}

/* NULL for time that is no line's. */
static struct claim *claim_for(struct run *run, struct stack *stack, bool sleep_is_loss,
                               uint64_t at)
{
    if (stack->activity == STARTING_UP || (is_asleep(stack) && !sleep_is_loss) ||
        (cause_of_stack(stack) == CAUSE_CODE && is_in_first_step(run)))
        return NULL;
    struct claim *claim = claim_of_stack(&run->watch.claims, stack);
    if (claim)
        come_round(run, claim, stack, at);
    if (claim && claim->pool)
        come_round(run, claim->pool, stack, at);
    return claim;
}

void count_gap(struct run *run, const struct claim *claim, const struct host_work *work,
               double part)
{
    struct tally *tally = tally_of(run, claim);
    tally->gaps.ns += scaled(work->whole_ns, part);
    tally->gaps.parts +=
        part >= 0.5 || work->polls / 2 > FEW_POLLS ? work->gaps : scaled(work->gaps, part);
}

/* A claim may have several of the gap's stacks, and counts the gap once for all of them. */
static void count_gaps(struct run *run, struct claim **claims, const struct stack_sample *parts,
                       size_t count, const struct host_work *work)
{
    for (size_t first = 0; first < count; first++) {
        const struct claim *claim = claims[first];
        uint64_t ns = 0;
        for (size_t i = first; claim && i < count; i++) {
            ns += claims[i] == claim ? parts[i].ns : 0;
            claims[i] = claims[i] == claim ? NULL : claims[i];
        }
        if (claim && claim->is_routine)
            count_gap(run, claim, work, share_of(ns, work->ns));
    }
}

static void blame_stack(struct run *run, struct gpu_watch *gpu, struct claim *claim,
                        const struct stack_sample *part)
{
    struct slice idle = {.ns = part->ns,
                         part->polls,
                         .host = reason_of(claim, IDLE_HOST),
                         .stack = part->stack->number};
    idle.host.cause = !claim && is_asleep(part->stack) ? IDLE_ASLEEP : idle.host.cause;
    bool is_doubted = is_in_doubt(run, claim, part->stack);
    if (is_doubted)
        idle.host = (struct reason){claim->subject, IDLE_START_UP,
                                    claim->is_routine ? claim->scale : SCALES - 1};
    uint64_t lost_ns = count_host_time(run, gpu, idle);
    if (is_doubted && !claim->is_routine) {
        uint64_t *largest_ns = &tally_of(run, claim)->peaks.lost_ns[SCALES - 1];
        *largest_ns = longer(*largest_ns, lost_ns);
    }
    note_loss(run, claim, lost_ns);
    if (claim && claim->is_routine)
        note_loss(run, claim->pool, lost_ns);
}

/* Blames the parts in which an optimiser issues its launches, and removes them. Returns their time.
 */
static uint64_t take_optimiser(struct run *run, struct gpu_watch *gpu, const struct host_work *work,
                               size_t *count, uint64_t at)
{
    struct stack_sample *parts = run->watch.gap_parts;
    uint64_t ns = 0;
    for (size_t i = 0; i < *count; i++)
        ns += is_in_optimiser(parts[i].stack) ? parts[i].ns : 0;
    if (is_in_first_step(run) || shorter(ns, work->length) >= LONGEST_OPTIMISER_LAUNCH)
        return 0;
    size_t kept = 0;
    for (const struct stack_sample *part = parts; part < parts + *count; part++) {
        if (is_in_optimiser(part->stack))
            blame_launches(
                run, gpu, at,
                (struct slice){.ns = part->ns, part->polls, .stack = part->stack->number});
        else
            parts[kept++] = *part;
    }
    *count = kept;
    return ns;
}

void blame_stacks(struct run *run, struct gpu_watch *gpu, const struct host_work *work,
                  bool sleep_is_loss, uint64_t at)
{
    struct stack_sample *parts = run->watch.gap_parts;
    struct claim **claims = run->watch.gap_claims;
    size_t count = samples_divide(&gpu->samples, work->ns, false, parts);
    uint64_t routine_ns = take_optimiser(run, gpu, work, &count, at);
    for (size_t i = 0; i < count; i++) {
        claims[i] = claim_for(run, parts[i].stack, sleep_is_loss, at);
        routine_ns += claims[i] && claims[i]->is_routine ? parts[i].ns : 0;
    }
    bool is_routine = work->polls <= FEW_POLLS || routine_ns * 2 > work->ns;
    for (size_t i = 0; i < count; i++) {
        claims[i] = claims[i] && !claims[i]->is_routine && is_routine ? claims[i]->pool : claims[i];
        blame_stack(run, gpu, claims[i], &parts[i]);
        if (claims[i] && is_at_site(parts[i].stack, work->after.site))
            work->after.site->claims[CLAIM_STACK] = claims[i];
    }
    count_gaps(run, claims, parts, count, work);
}

void note_stall(struct run *run, const struct gpu_watch *gpu, uint64_t ns, uint64_t at)
{
    struct stall stall = {between(ns, at), ns, run_progress(run), gpu->ordinal};
    uint64_t causes[HOST_CAUSE_COUNT] = {0};
    const struct stack_sample *end = gpu->samples.rows + gpu->samples.count;
    for (const struct stack_sample *row = gpu->samples.rows; row < end; row++)
        causes[cause_of_stack(row->stack)] += row->ns;
    uint64_t row_ns = 0;
    for (const struct stack_sample *row = gpu->samples.rows; row < end; row++) {
        uint64_t cause_ns = causes[cause_of_stack(row->stack)];
        if (cause_ns < stall.stack_ns || (cause_ns == stall.stack_ns && row->ns <= row_ns))
            continue;
        stall.stack = row->stack;
        stall.stack_ns = cause_ns;
        row_ns = row->ns;
    }
    if (!has_settled(run))
        return;
    stalls_add(&run->watch.stalls, stall);
    uint64_t collectives = collectives_so_far(&run->communication);
    if (stall.stack && ns >= SHORTEST_PAUSE && collectives)
        pauses_add(&run->communication.pauses[cause_of_stack(stall.stack)], collectives, ns,
                   stall.stack);
}
