#include <inttypes.h>

#include "analysis/rules/launch_case.h"

/* A cluster has to fit in one group of SMs, and each group's remainder gets nothing. */
static enum severity check_cluster_packing(const struct launch_case *launch, struct wording *say)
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

/* One block on each SM is too few warps to hide memory latency, and can be four times slower. */
static void suggest_full_grid(const struct launch_case *launch, struct text *fix)
{
    const struct fit *fit = launch->fit;
    if (!fit->resident_blocks)
        text_addf(fix, "spread the work over several blocks for each of the %d SMs",
                  fit->gpu->sm_count);
    else if (launch->is_triton)
        text_addf(fix,
                  "use smaller block sizes, or a second grid axis; %" PRIu64
                  " programs fill the GPU",
                  fit->resident_blocks);
    else
        text_addf(fix,
                  "spread the work over more blocks; %" PRIu64 " of them (%" PRIu64
                  " threads) fill the GPU",
                  fit->resident_blocks, fit->resident_blocks * (uint64_t)fit->threads);
}

/* By about half of full occupancy, a kernel that waits for memory has the speed of a full GPU. */
static enum severity check_thin_grid(const struct launch_case *launch, struct wording *say)
{
    const struct fit *fit = launch->fit;
    double reached = grid_occupancy(fit, launch->blocks);
    double enough =
        occupancy_fraction(fit->occupancy) < 0.5 ? occupancy_fraction(fit->occupancy) : 0.5;
    text_addf(&say->facts,
              "%" PRIu64
              " blocks of %d threads reach an occupancy of %s%%, where the kernel allows %d%%",
              launch->blocks, fit->threads, word_decimal(reached * 100, 0).s,
              occupancy_percent(fit->occupancy));
    text_add(&say->cost, "few warps to hide memory latency, unless other streams fill the GPU");
    suggest_full_grid(launch, &say->fix);
    put_at_stake(say, CONCERN_IDLE_GPU, 1 - reached / enough);
    return SEVERITY_WARNING;
}

static enum severity check(const struct launch_case *launch, struct wording *say)
{
    uint64_t sms = (uint64_t)launch->fit->gpu->sm_count;
    if (launch->grid == GRID_THIN)
        return check_thin_grid(launch, say);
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
    suggest_full_grid(launch, &say->fix);
    put_at_stake(say, CONCERN_IDLE_GPU, 1 - (double)launch->blocks / (double)sms);
    return launch->grid == GRID_MOST_SMS ? SEVERITY_NOTE : SEVERITY_WARNING;
}

static void reword(struct finding *finding)
{
    const char *owner = finding->subject.kernel->owner;
    if (!owner)
        return;
    struct text fix = TEXT_IN(finding->fix);
    text_addf(&fix,
              "%s chose this grid from the size of the problem: pass it a larger batch, or "
              "make independent calls on separate streams",
              owner);
}

const struct rule small_grid_rule = {
    .name = "small-grid",
    .checks = {CHECK(launch, check)},
    .reword_as_warning = reword,
    .summary = "The grid, or its cluster size, leaves SMs without a block or with few warps.",
    .finds = "This rule finds a launch that leaves SMs without a block. It is a warning if at most "
             "half of the SMs get a block and the kernel was timed at the `short-kernel-us` "
             "threshold (25 us) or more and "
             "always runs on the same stream. The same holds for a grid that gives every SM a "
             "block, but "
             "reaches an occupancy of at most 25% when twice as many blocks would fit. A kernel "
             "also gets a warning if its "
             "cluster size leaves a sixteenth of the SMs idle while blocks wait. Either way, the "
             "fix must gain at least the `gain` threshold (5%) of the time.",
    .why = "A block runs on one SM. The other SMs idle unless another stream has work for them. "
           "And an SM hides the "
           "latency of memory by switching among its warps: 132 blocks of 256 threads fill only an "
           "eighth of an H100.",
    .fix = "Spread the work over as many blocks as the GPU holds at once, which the finding gives; "
           "one for each SM is too few. Or batch several "
           "launches into one, or use smaller clusters. In Triton each program is a block, so use "
           "smaller tiles, or split long rows over a second grid axis.",
    .quiet =
        "Otherwise it is a note once a tenth of the SMs idle. So is a configuration that an "
        "autotuner tried and gave up, and every finding when `WARPLINT_TIMING=0`, apart from "
        "one about clusters.\n"
        "Kernels of libraries such as cuBLAS and PyTorch get notes, while your own extensions "
        "and Triton kernels count as yours. The exception is a long library kernel, other than "
        "NCCL's, that holds the `vendor-share` threshold (20%) of GPU time: pass it a larger "
        "batch, or make independent calls on separate streams.\n"
        "A running process logs the warning once the fault has recurred for 2.5 s, and "
        "otherwise at exit.",
    .example_glob = "scale*",
};
