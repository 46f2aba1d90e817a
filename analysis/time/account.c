#include "analysis/time/account.h"

#include <stdlib.h>

/* A few polls stand for anything shorter, and one that is late can make all of it look idle. */
#define SHORTEST_POLLED (10 * MILLISECOND)

enum {
    /* A GPU with less than this part of the busiest one's work is no part of the job. */
    BYSTANDER_PART = 20,
};

const struct line_account *account_line(const struct account *account, unsigned subject)
{
    static const struct line_account none;
    return subject < account->line_limit && account->lines[subject] ? account->lines[subject]
                                                                    : &none;
}

void add_losses(struct line_account *sum, const struct line_account *line)
{
    for (unsigned scale = 0; scale < SCALES; scale++) {
        sum->losses[scale].ns += line->losses[scale].ns;
        sum->losses[scale].polls += line->losses[scale].polls;
    }
    sum->tally.gaps.ns += line->tally.gaps.ns;
    sum->tally.gaps.parts += line->tally.gaps.parts;
}

struct loop loop_of(const struct line_account *line, unsigned scale)
{
    struct loop loop = {0};
    for (unsigned i = 0; i <= scale; i++) {
        const struct turns *turns = &line->tally.turns[i];
        loop.turns.returns += turns->returns;
        loop.turns.ns += turns->ns;
        loop.turns.kernels += turns->kernels;
        loop.turns.launches += turns->launches;
        loop.turns.blocked_ns += turns->blocked_ns;
        loop.loss.ns += line->losses[i].ns;
        loop.loss.polls += line->losses[i].polls;
        loop.largest_loss_ns = longer(loop.largest_loss_ns, line->tally.peaks.lost_ns[i]);
    }
    const struct turn_streak *peak = &line->tally.peaks.streaks[scale];
    loop.longest = (struct turn_streak){shorter(peak->returns, loop.turns.returns),
                                        shorter(peak->ns, loop.turns.ns),
                                        shorter(peak->kernels, loop.turns.kernels)};
    return loop;
}

/* NULL if memory is short. */
static struct line_account *line_in(struct account *account, unsigned subject)
{
    struct line_account **line = subject < account->line_limit ? &account->lines[subject] : NULL;
    if (line && !*line)
        *line = calloc(1, sizeof(**line));
    account->lost_cells += !line || !*line;
    return line ? *line : NULL;
}

static struct tally *tally_in(void *data, unsigned subject)
{
    struct account *account = data;
    if (subject < FIRST_REGION)
        return account->gpus[subject - FIRST_GPU] ? &account->gpus[subject - FIRST_GPU]->tally
                                                  : NULL;
    struct line_account *line = line_in(account, subject);
    return line ? &line->tally : NULL;
}

static uint64_t returns_of(const struct account *account, unsigned subject)
{
    uint64_t returns = 0;
    for (unsigned scale = 0; scale < SCALES; scale++)
        returns += account_line(account, subject)->tally.turns[scale].returns;
    return returns;
}

bool recurs_throughout(const struct account *account, const struct line_account *line)
{
    struct turns turns = whole_loop_of(line).turns;
    return turns.returns >= 2 && turns.kernels * 2 >= account->kernels;
}

/* A pause that looked like start-up when it came is its line's, if that has kept coming. */
static struct reason in_hindsight(const struct account *account, struct reason reason)
{
    if (reason.cause != IDLE_START_UP || !reason.line)
        return reason;
    return recurs_throughout(account, account_line(account, reason.line))
               ? (struct reason){reason.line, IDLE_HOST, reason.scale}
               : (struct reason){.cause = IDLE_START_UP};
}

/* Each slice goes to one line: to the wait before it if that is in a loop, and else to the host's.
 */
static struct reason reason_for(const struct account *account, const struct slice *slice)
{
    struct reason host = in_hindsight(account, slice->host);
    bool is_the_waits = slice->wait.line &&
                        (!host.line || returns_of(account, slice->wait.line) >= RETURNS_OF_A_LOOP);
    return is_the_waits ? slice->wait : host;
}

static void add_to_bin(struct bin *bin, const struct slice *slice, enum idle_cause cause)
{
    *(slice->kind == SLICE_IDLE ? &bin->idle_ns[cause] : &bin->busy_ns) += slice->ns;
}

static void add_time(void *data, const struct slice *slice, size_t bin)
{
    struct account *account = data;
    struct gpu_account *gpu = account->gpus[slice->gpu];
    if (!gpu || slice->kind == SLICE_SAVING)
        return;
    enum idle_cause cause = reason_for(account, slice).cause;
    add_to_bin(&gpu->sum, slice, cause);
    add_to_bin(&gpu->bins[bin], slice, cause);
    gpu->copying_ns += slice->kind == SLICE_COPYING ? slice->ns : 0;
}

static void add_loss(void *data, const struct slice *slice, size_t bin)
{
    (void)bin;
    struct account *account = data;
    const struct gpu_account *gpu = account->gpus[slice->gpu];
    struct reason reason = reason_for(account, slice);
    struct line_account *line = gpu && reason.line ? line_in(account, reason.line) : NULL;
    if (!line)
        return;
    line->losses[reason.scale].ns += scaled(slice->ns, gpu->weight * gpu->spare);
    line->losses[reason.scale].polls += slice->polls;
}

static uint64_t wall_of(const struct gpu_account *gpu)
{
    return gpu->sum.busy_ns + bin_idle_ns(&gpu->sum);
}

/* The last slot's poll may be yet to come. Whatever else no poll has reached is unseen. */
static void add_unpolled(struct gpu_account *gpu, const struct profile *profile, int ordinal)
{
    const struct gpu_extent *extent = &profile->gpus[ordinal];
    uint64_t ns = between(extent->sliced_until + 2 * extent->slot_ns, extent->last_at);
    uint64_t bin = between(profile->origin, extent->last_at) / bin_width(&profile->time);
    gpu->sum.idle_ns[IDLE_UNSEEN] += ns;
    gpu->bins[shorter(bin, BINS - 1)].idle_ns[IDLE_UNSEEN] += ns;
}

static void give_to_others(struct bin *bin, double share)
{
    bin->idle_ns[IDLE_OTHERS] = scaled(bin->busy_ns, share);
    bin->busy_ns -= bin->idle_ns[IDLE_OTHERS];
}

/* A poll cannot tell whose turn it is, so it finds the GPU busy in another process's too. */
static void take_out_others(struct gpu_account *gpu, double share)
{
    give_to_others(&gpu->sum, share);
    for (int i = 0; i < BINS; i++)
        give_to_others(&gpu->bins[i], share);
    gpu->copying_ns = shorter(gpu->copying_ns, gpu->sum.busy_ns);
}

static uint64_t overlap_of(const struct gpu_account *a, const struct gpu_account *b)
{
    return between(longer(a->first_at, b->first_at), shorter(a->last_at, b->last_at));
}

static double idle_share(const struct gpu_account *gpu)
{
    return 1 - share_of(gpu->sum.busy_ns, wall_of(gpu));
}

/* GPUs that work together can gain only what the busiest of them has to spare. */
static double spare_of(const struct account *account, const struct gpu_account *gpu)
{
    double least = idle_share(gpu);
    FOR_EACH_GPU(other, account)
    if (other->weight > 0 && overlap_of(gpu, other) * 2 >= gpu->last_at - gpu->first_at &&
        idle_share(other) < least)
        least = idle_share(other);
    return least < idle_share(gpu) ? least / idle_share(gpu) : 1;
}

/* From the first work of the GPUs that have a weight to their last. */
static uint64_t joint_wall(const struct account *account)
{
    uint64_t first_at = UINT64_MAX;
    uint64_t last_at = 0;
    FOR_EACH_GPU(gpu, account)
    {
        first_at = gpu->weight > 0 ? shorter(first_at, gpu->first_at) : first_at;
        last_at =
            gpu->weight > 0 ? longer(last_at, gpu->first_at + totals_of_gpu(gpu).wall_ns) : last_at;
    }
    return between(first_at, last_at);
}

/* GPUs that lose time together lose the process that time only once. */
static void weigh_gpus(struct account *account)
{
    uint64_t most_busy_ns = 0;
    uint64_t walls_ns = 0;
    FOR_EACH_GPU(gpu, account)
    most_busy_ns = longer(most_busy_ns, totals_of_gpu(gpu).busy_ns);
    FOR_EACH_GPU(gpu, account)
    {
        struct totals totals = totals_of_gpu(gpu);
        gpu->weight = totals.busy_ns * BYSTANDER_PART >= most_busy_ns;
        walls_ns += gpu->weight > 0 ? totals.wall_ns : 0;
    }
    double weight = walls_ns ? share_of(joint_wall(account), walls_ns) : 1;
    FOR_EACH_GPU(gpu, account)
    gpu->weight *= weight;
    FOR_EACH_GPU(gpu, account)
    gpu->spare = spare_of(account, gpu);
}

static void add_gpus(struct account *account, const struct profile *profile)
{
    for (int i = 0; i < profile->gpu_limit; i++) {
        const struct gpu_extent *extent = &profile->gpus[i];
        if (!extent->first_at || extent->last_at < account->from)
            continue;
        struct gpu_account *gpu = account->gpus[i] = calloc(1, sizeof(*gpu));
        account->lost_cells += !gpu;
        if (!gpu)
            continue;
        account->gpu_limit = i + 1;
        gpu->first_at = longer(extent->first_at, account->from);
        gpu->last_at = extent->last_at;
        add_unpolled(gpu, profile, i);
    }
}

struct account account_of(const struct profile *profile, uint64_t from, uint64_t kernels,
                          size_t subject_limit)
{
    struct account account = {from, kernels,
                              .lines = calloc(subject_limit, sizeof(struct line_account *))};
    account.line_limit = account.lines ? subject_limit : 0;
    account.lost_cells = profile->time.lost_cells + profile->counts.lost_cells;
    add_gpus(&account, profile);
    profile_read_tallies(profile, from, tally_in, &account);
    profile_read_slices(profile, from, false, add_time, &account);
    for (int i = 0; i < account.gpu_limit; i++)
        if (account.gpus[i])
            take_out_others(account.gpus[i], profile->gpus[i].others_share);
    weigh_gpus(&account);
    profile_read_slices(profile, from, false, add_loss, &account);
    return account;
}

struct stack_query {
    const struct account *account;
    stack_reader *read;
    void *data;
};

static void read_stack(void *data, const struct slice *slice, size_t bin)
{
    (void)bin;
    const struct stack_query *query = data;
    const struct gpu_account *gpu = query->account->gpus[slice->gpu];
    if (gpu && slice->stack && gpu->last_at - gpu->first_at >= SHORTEST_POLLED)
        query->read(query->data, slice->stack, reason_for(query->account, slice),
                    scaled(slice->ns, gpu->weight));
}

void account_read_stacks(const struct account *account, const struct profile *profile,
                         stack_reader *read, void *data)
{
    profile_read_slices(profile, account->from, true, read_stack,
                        &(struct stack_query){account, read, data});
}

void account_free(struct account *account)
{
    FOR_EACH_GPU(gpu, account)
    free(gpu);
    for (size_t i = 0; i < account->line_limit; i++)
        free(account->lines[i]);
    free((void *)account->lines);
    *account = (struct account){0};
}

/*
 * Kernels are timed. NCCL's get what the others leave, since the rest of their time was hidden
 * behind those. Copies get what is left then, as far as they can explain it.
 */
static void split_busy(const struct gpu_account *gpu, struct totals *totals)
{
    uint64_t rest = totals->busy_ns - gpu->copying_ns;
    uint64_t kernel_ns = between(gpu->collective_ns, gpu->kernel_ns);
    uint64_t graph_ns = between(gpu->graph_collective_ns, gpu->graph_ns);
    uint64_t collective_ns = gpu->collective_ns + gpu->graph_collective_ns;
    double fit = share_of(rest, kernel_ns + graph_ns);
    totals->busy[BUSY_KERNELS] = shorter(scaled(kernel_ns, fit), rest);
    rest -= totals->busy[BUSY_KERNELS];
    totals->busy[BUSY_GRAPHS] = shorter(scaled(graph_ns, fit), rest);
    rest -= totals->busy[BUSY_GRAPHS];
    totals->busy[BUSY_COMMUNICATION] = shorter(collective_ns, rest);
    totals->hidden_ns = collective_ns - totals->busy[BUSY_COMMUNICATION];
    rest += gpu->copying_ns - totals->busy[BUSY_COMMUNICATION];
    totals->busy[BUSY_COPIES] =
        shorter(rest, longer(gpu->tally.longest_copies_ns, gpu->copying_ns));
    totals->busy[BUSY_OTHER] = rest - totals->busy[BUSY_COPIES];
    totals->set_up_copies_ns = shorter(gpu->tally.large_copies.ns, totals->busy[BUSY_COPIES]);
}

struct totals totals_of_gpu(const struct gpu_account *gpu)
{
    uint64_t worked_ns = gpu->last_at - gpu->first_at;
    if (worked_ns < SHORTEST_POLLED)
        return (struct totals){worked_ns, .idle[IDLE_UNSEEN] = worked_ns};
    struct totals totals = {wall_of(gpu), gpu->sum.busy_ns, .blocked_ns = gpu->tally.blocked_ns};
    for (int cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        totals.idle[cause] = gpu->sum.idle_ns[cause];
    split_busy(gpu, &totals);
    return totals;
}

struct totals totals_of_run(const struct account *account)
{
    struct totals all = {0};
    FOR_EACH_GPU(gpu, account)
    {
        struct totals one = totals_of_gpu(gpu);
        for (int kind = 0; kind < BUSY_KIND_COUNT; kind++)
            all.busy[kind] += scaled(one.busy[kind], gpu->weight);
        for (int cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
            all.idle[cause] += scaled(one.idle[cause], gpu->weight);
        all.set_up_copies_ns += scaled(one.set_up_copies_ns, gpu->weight);
        all.hidden_ns += scaled(one.hidden_ns, gpu->weight);
        all.blocked_ns += scaled(one.blocked_ns, gpu->weight);
    }
    for (int kind = 0; kind < BUSY_KIND_COUNT; kind++)
        all.wall_ns = all.busy_ns += all.busy[kind];
    for (int cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        all.wall_ns += all.idle[cause];
    /* One GPU may have had its last work long before another had its first. */
    uint64_t pause_ns = between(all.wall_ns, joint_wall(account));
    all.idle[IDLE_START_UP] += pause_ns;
    all.wall_ns += pause_ns;
    return all;
}

uint64_t account_first_at(const struct account *account)
{
    uint64_t first_at = UINT64_MAX;
    FOR_EACH_GPU(gpu, account)
    first_at = shorter(first_at, gpu->first_at);
    return first_at;
}
