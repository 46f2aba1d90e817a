#include "analysis/core/launch_rules.h"

#include <inttypes.h>

enum {
    USUAL_BLOCK = 256
};

struct launch {
    const struct fit *fit;
    uint64_t blocks;
    enum grid_class grid;
    const struct thresholds *thresholds;
};

static void put_at_stake(struct wording *say, enum concern concern, double loss)
{
    say->verdict->concern = concern;
    say->verdict->loss = loss;
}

/* One block is how a program does a little serial work, and no shape would make that faster. */
static enum severity unless_one_block(const struct launch *launch)
{
    return launch->grid == GRID_ONE_BLOCK ? SEVERITY_NOTE : SEVERITY_WARNING;
}

static void add_occupancy(struct text *out, struct occupancy occupancy)
{
    if (occupancy.blocks_per_sm > 0)
        text_addf(out, " (occupancy %d%%)", occupancy_percent(occupancy));
}

static void suggest_usual_block(const struct fit *fit, struct text *fix)
{
    struct demand demand = demand_of(&fit->facts, &fit->config);
    bool bounded = demand.max_threads >= WARP_SIZE && demand.max_threads < USUAL_BLOCK;
    demand.threads = bounded ? demand.max_threads / WARP_SIZE * WARP_SIZE : USUAL_BLOCK;
    text_addf(fix, "use %d threads a block", demand.threads);
    add_occupancy(fix, occupancy_of(fit->gpu, demand));
    if (demand.max_threads && demand.max_threads < WARP_SIZE)
        text_addf(fix, ", and raise the launch bound of %d", demand.max_threads);
}

static enum severity check_sub_warp_block(const struct launch *launch, struct wording *say)
{
    int threads = launch->fit->threads;
    if (threads >= WARP_SIZE)
        return SEVERITY_NONE;
    text_addf(&say->facts, "%s a block %s %d of each warp's 32 lanes idle",
              word_count((uint64_t)threads, "thread", "threads").s,
              threads == 1 ? "leaves" : "leave", WARP_SIZE - threads);
    add_occupancy(&say->facts, launch->fit->occupancy);
    if (launch->grid == GRID_ONE_BLOCK) {
        put_at_stake(say, CONCERN_SERIAL, 1);
        text_add(&say->cost, "none for a scalar update; much for a loop over an array");
        text_add(&say->fix, "if it loops over data, spread the loop over threads and blocks");
    } else {
        text_addf(&say->cost, "%sx the warps that the same threads need in full blocks",
                  word_decimal((double)WARP_SIZE / threads, threads > 29 ? 2 : 1).s);
        put_at_stake(say, CONCERN_SHAPE, 1 - (double)threads / WARP_SIZE);
        suggest_usual_block(launch->fit, &say->fix);
    }
    return unless_one_block(launch);
}

static enum severity check_partial_warp(const struct launch *launch, struct wording *say)
{
    int threads = launch->fit->threads;
    int lanes = warps_in(threads) * WARP_SIZE;
    if (threads < WARP_SIZE || threads == lanes)
        return SEVERITY_NONE;
    int idle = percent((uint64_t)(lanes - threads), (uint64_t)lanes);
    text_addf(&say->facts, "%d threads a block fill only %d of the last warp's 32 lanes", threads,
              threads % WARP_SIZE);
    text_addf(&say->cost,
              "%d%% of the lanes idle, and a shuffle or warp reduction that assumes 32 lanes is "
              "wrong in that warp",
              idle);
    text_addf(&say->fix, "use %d or %d threads a block", lanes - WARP_SIZE, lanes);
    put_at_stake(say, CONCERN_SHAPE, idle / 100.0);
    return idle < launch->thresholds->idle_lanes ? SEVERITY_NOTE : unless_one_block(launch);
}

/* Threads are numbered along x first, so a row is the first extent that is more than 1. */
static uint32_t row_length(struct dim block)
{
    return block.x > 1 ? block.x : block.y > 1 ? block.y : block.z;
}

static int warps_across_rows(int threads, int row)
{
    int count = 0;
    for (int first = 0; first < threads; first += WARP_SIZE) {
        int last = (first + WARP_SIZE < threads ? first + WARP_SIZE : threads) - 1;
        count += first / row != last / row;
    }
    return count;
}

static enum severity check_divergence_prone_shape(const struct launch *launch, struct wording *say)
{
    int threads = launch->fit->threads;
    int row = (int)row_length(launch->fit->config.block);
    if (threads < WARP_SIZE || row == threads || row % WARP_SIZE == 0)
        return SEVERITY_NONE;
    bool whole_rows = WARP_SIZE % row == 0;
    if (whole_rows)
        text_addf(&say->facts, "each warp holds %d rows of %d threads", WARP_SIZE / row, row);
    else
        text_addf(&say->facts, "rows of %d threads cut across warps: %d of %d warps span rows", row,
                  warps_across_rows(threads, row), warps_in(threads));
    text_add(&say->cost, "if the kernel branches on the row or column, those warps run both arms");
    text_addf(&say->fix, "make the rows a multiple of 32 threads, as in a block of (32, %d)",
              warps_in(threads));
    put_at_stake(say, CONCERN_SHAPE, 0);
    return whole_rows ? SEVERITY_NOTE : unless_one_block(launch);
}

/* Shared memory usually grows with the block, so a larger block is no way round that limit. */
static bool block_size_helps(const struct fit *fit, int numerator, int denominator)
{
    return fit->occupancy.limiter != LIMITER_SHARED &&
           fit->way_out.at_best_block.warps_per_sm * denominator >=
               fit->occupancy.warps_per_sm * numerator;
}

static void suggest_more_warps(const struct fit *fit, struct text *fix)
{
    const struct way_out *way = &fit->way_out;
    if (block_size_helps(fit, 9, 8)) {
        text_addf(fix, "use %d threads a block", way->best_block);
        add_occupancy(fix, way->at_best_block);
    }
    if (way->at_next_step.blocks_per_sm) {
        text_add(fix, fix->length ? ", or " : "use ");
        way_out_describe_step(fix, way);
        add_occupancy(fix, way->at_next_step);
    }
    if (!fix->length)
        text_add(fix, "look at the kernel's cache preference, named barriers and launch bounds");
    if (fit->occupancy.limiter == LIMITER_SHARED && fit->config.carveout != CARVEOUT_DEFAULT &&
        fit->config.carveout < 100)
        text_addf(fix, ", or raise the shared-memory carve-out of %d%%", fit->config.carveout);
}

static enum severity check_low_occupancy(const struct launch *launch, struct wording *say)
{
    const struct fit *fit = launch->fit;
    struct occupancy now = fit->occupancy;
    /* With sub-warp blocks or idle SMs, another rule names the cause. */
    if (now.blocks_per_sm <= 0 || fit->threads < WARP_SIZE || launch->grid < GRID_UNEVEN)
        return SEVERITY_NONE;
    bool alone_by_shared = now.limiter == LIMITER_SHARED && now.blocks_per_sm == 1;
    bool grave = now.warps_per_sm * 100 <= now.max_warps * launch->thresholds->occupancy ||
                 block_size_helps(fit, 3, 2) ||
                 (alone_by_shared && now.warps_per_sm * 2 <= now.max_warps);
    if (!grave && now.warps_per_sm * 2 >= now.max_warps)
        return SEVERITY_NONE;
    text_addf(&say->facts,
              "occupancy %d%% (%d of %d warps an SM), limited by %s; %d registers a thread, %d "
              "bytes of shared memory a block",
              occupancy_percent(now), now.warps_per_sm, now.max_warps, limiter_words(now.limiter),
              fit->facts.registers, demand_of(&fit->facts, &fit->config).shared_bytes);
    /* If every block is resident already, room for more changes nothing. */
    bool blocks_wait = launch->grid > GRID_ONE_WAVE;
    text_add(&say->cost, blocks_wait ? "few warps to hide memory latency, while blocks wait"
                                     : "none at this grid, whose blocks all fit at once");
    suggest_more_warps(fit, &say->fix);
    put_at_stake(say, CONCERN_TUNING, blocks_wait ? 1 - occupancy_fraction(now) : 0);
    return grave && blocks_wait ? SEVERITY_WARNING : SEVERITY_NOTE;
}

/* A cluster has to fit in one group of SMs, and each group's remainder gets nothing. */
static enum severity check_cluster_packing(const struct launch *launch, struct wording *say)
{
    const struct fit *fit = launch->fit;
    uint64_t sms = (uint64_t)fit->gpu->sm_count;
    if (fit->config.driver_clusters <= 0 || fit->occupancy.blocks_per_sm != 1 ||
        launch->blocks <= fit->resident_blocks || fit->resident_blocks * 16 > sms * 15)
        return SEVERITY_NONE;
    text_addf(&say->facts,
              "only %d clusters of %" PRIu64 " fit at once, which leaves %" PRIu64 " of %" PRIu64
              " SMs idle",
              fit->config.driver_clusters, dim_volume(fit->config.cluster),
              sms - fit->resident_blocks, sms);
    text_addf(&say->cost, "%d%% of the GPU", percent(sms - fit->resident_blocks, sms));
    text_add(&say->fix, "use smaller clusters; cudaOccupancyMaxActiveClusters says how many fit");
    put_at_stake(say, CONCERN_TUNING, 1 - (double)fit->resident_blocks / (double)sms);
    return SEVERITY_WARNING;
}

static enum severity check_small_grid(const struct launch *launch, struct wording *say)
{
    uint64_t sms = (uint64_t)launch->fit->gpu->sm_count;
    if (launch->grid > GRID_MOST_SMS)
        return check_cluster_packing(launch, say);
    if (sms <= launch->blocks ||
        (launch->grid == GRID_ONE_BLOCK && launch->fit->threads < WARP_SIZE))
        return SEVERITY_NONE;
    text_addf(&say->facts, "%s %s %" PRIu64 " of %" PRIu64 " SMs idle",
              word_count(launch->blocks, "block", "blocks").s,
              launch->blocks == 1 ? "leaves" : "leave", sms - launch->blocks, sms);
    text_addf(&say->cost, "%d%% of the GPU while it runs, unless other streams fill it",
              percent(sms - launch->blocks, sms));
    text_addf(&say->fix, "spread the work over at least %" PRIu64 " blocks", sms);
    put_at_stake(say, CONCERN_IDLE_GPU, 1 - (double)launch->blocks / (double)sms);
    return launch->grid == GRID_MOST_SMS ? SEVERITY_NOTE : SEVERITY_WARNING;
}

static enum severity check_wave_tail(const struct launch *launch, struct wording *say)
{
    if (launch->grid != GRID_WAVE_TAIL && launch->grid != GRID_UNEVEN)
        return SEVERITY_NONE;
    const struct fit *fit = launch->fit;
    bool waves = launch->grid == GRID_WAVE_TAIL;
    uint64_t round = waves ? fit->resident_blocks : (unsigned)fit->gpu->sm_count;
    uint64_t tail = launch->blocks % round;
    text_addf(&say->facts, "%" PRIu64 " blocks run in %s of %" PRIu64 ", and the last has %" PRIu64,
              launch->blocks, waves ? "waves" : "rounds over the SMs", round, tail);
    text_addf(&say->cost, "up to %d%% of the kernel's time (modelled, for blocks of equal length)",
              unfilled_percent(launch->blocks, round));
    text_addf(&say->fix, "use %" PRIu64 " blocks with a grid-stride loop, or many shorter blocks",
              launch->blocks - tail);
    put_at_stake(say, CONCERN_TUNING, unfilled_percent(launch->blocks, round) / 100.0);
    /* Blocks that shared their SM speed up once they have it alone, which hides much of a tail. */
    return waves && fit->occupancy.blocks_per_sm <= 2 ? SEVERITY_WARNING : SEVERITY_NOTE;
}

static enum severity check_local_memory(const struct launch *launch, struct wording *say)
{
    const struct kernel_facts *facts = &launch->fit->facts;
    if (!facts->local_bytes)
        return SEVERITY_NONE;
    bool small = facts->local_bytes <= launch->thresholds->local_bytes;
    put_at_stake(say, CONCERN_TUNING, !small);
    text_addf(&say->facts, "each thread has %d bytes of local memory beside its %d registers",
              facts->local_bytes, facts->registers);
    text_add(&say->cost, small ? "probably none: maths functions and printf have frames this size"
                               : "each use is a memory access instead of a register");
    text_add(&say->fix, "if -Xptxas -v shows spills, loosen __launch_bounds__ or -maxrregcount; "
                        "otherwise index local arrays by constants");
    return small ? SEVERITY_NOTE : unless_one_block(launch);
}

static enum severity (*const checks[RULE_COUNT])(const struct launch *, struct wording *) = {
#define RULE(id, name, check, ...) check,
#include "analysis/core/rules.def"
#undef RULE
};

bool launch_check_with(const struct thresholds *thresholds, enum rule rule, const struct fit *fit,
                       uint64_t blocks, struct verdict *verdict)
{
    if (!checks[rule])
        return false;
    struct launch launch = {fit, blocks, grid_class_of(fit, blocks), thresholds};
    struct wording say = verdict_start(verdict, rule, SEVERITY_NONE);
    verdict->severity = checks[rule](&launch, &say);
    return verdict->severity != SEVERITY_NONE;
}

bool launch_check(enum rule rule, const struct fit *fit, uint64_t blocks, struct verdict *verdict)
{
    return launch_check_with(&DEFAULT_THRESHOLDS, rule, fit, blocks, verdict);
}
