#include "analysis/rules/launch_case.h"

static const struct threshold low = {
    "occupancy", 25, 100,
    "The occupancy, in percent, at or below which a kernel may get a warning."};

/* Shared memory usually grows with the block, so a larger block is no way round that limit. */
static bool block_size_helps(const struct fit *fit, int numerator, int denominator)
{
    return fit->occupancy.limiter != LIMITER_SHARED &&
           fit->way_out.at_best_block.warps_per_sm * denominator >=
               fit->occupancy.warps_per_sm * numerator;
}

/* `local-memory` asks such a kernel for the opposite of a cap on its registers. */
static bool would_spill(const struct fit *fit)
{
    return fit->facts.local_bytes && fit->way_out.registers >= 0;
}

static void suggest_in_cuda(const struct fit *fit, struct text *fix)
{
    const struct way_out *way = &fit->way_out;
    if (block_size_helps(fit, 9, 8)) {
        text_addf(fix, "use %d threads a block", way->best_block);
        add_occupancy(fix, way->at_best_block);
    }
    if (would_spill(fit)) {
        text_add(fix, fix->length ? ", or " : "");
        text_add(fix, "let each thread hold fewer values; it has local memory already, so capping "
                      "its registers would only add spills");
    } else if (way->at_next_step.blocks_per_sm) {
        text_add(fix, fix->length ? ", or " : "use ");
        way_out_describe_step(fix, way);
        add_occupancy(fix, way->at_next_step);
    }
    if (!fix->length)
        text_add(fix, "look at the kernel's cache preference, named barriers and launch bounds");
    if (fit->occupancy.limiter == LIMITER_SHARED && fit->config.carveout != CARVEOUT_DEFAULT &&
        fit->config.carveout < 100)
        text_addf(fix, ", or raise the shared-memory carve-out of %d%%", fit->config.carveout);
    if (block_size_helps(fit, 9, 8))
        add_tie_to_block(fix, fit);
}

/* Triton shares a tile out among the warps, so a change of either moves the registers too. */
static void suggest_in_triton(const struct fit *fit, struct text *fix)
{
    if (fit->occupancy.limiter == LIMITER_SHARED)
        text_add(fix, "use fewer num_stages or smaller block sizes, which need less shared memory");
    else if (fit->occupancy.limiter == LIMITER_REGISTERS)
        text_add(fix, TRITON_HOLD_LESS);
    else
        text_addf(fix, "use a larger num_warps than %d", warps_in(fit->threads));
}

static enum severity check(const struct launch_case *launch, struct wording *say)
{
    const struct fit *fit = launch->fit;
    struct occupancy now = fit->occupancy;
    /* With sub-warp blocks or idle SMs, another rule names the cause. */
    if (now.blocks_per_sm <= 0 || fit->threads < WARP_SIZE || launch->grid < GRID_UNEVEN ||
        launch->occupancy_is_a_guess || fit->config.unknowns)
        return SEVERITY_NONE;
    bool alone_by_shared = now.limiter == LIMITER_SHARED && now.blocks_per_sm == 1;
    bool grave = now.warps_per_sm * 100 <= now.max_warps * threshold(say, &low) ||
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
    (launch->is_triton ? suggest_in_triton : suggest_in_cuda)(fit, &say->fix);
    put_at_stake(say, CONCERN_TUNING, blocks_wait ? 1 - occupancy_fraction(now) : 0);
    return grave && blocks_wait ? SEVERITY_WARNING : SEVERITY_NOTE;
}

const struct rule low_occupancy_rule = {
    .name = "low-occupancy",
    .checks = {CHECK(launch, check)},
    .thresholds = {&low},
    .summary = "Registers, shared memory or the block size leave an SM with few warps.",
    .finds =
        "This rule finds a launch whose registers, shared memory or block size leave each SM "
        "with few of the warps that it could hold. It is a warning if blocks have to wait for "
        "room and one of these is true: occupancy is at most the `occupancy` threshold (25%); "
        "another block size would fit 1.5 times as many warps; or shared memory allows only one "
        "block an SM, at an occupancy of 50% or less. The fix must also gain at least the `gain` "
        "threshold (5%) of the time.",
    .why = "An SM hides memory latency by switching among its warps, and with few of them it "
           "stalls. A kernel that hides latency by other means loses nothing, so measure the "
           "change.",
    .fix = "Use the block size, register count or shared-memory size that the finding gives. In "
           "CUDA C++, cap registers with `__launch_bounds__`, and ask only for the shared memory "
           "that you use. In Triton, try smaller tiles, fewer `num_stages` or another `num_warps`.",
    .quiet =
        "Any other occupancy under 50% is a note, as is a grid whose blocks all fit at once. "
        "Tiny blocks and idle SMs are left to `sub-warp-block` and `small-grid`. Kernels of "
        "libraries such as cuBLAS, cuDNN, CUTLASS and PyTorch get only notes; your own "
        "extensions, Triton kernels and CuPy raw kernels count as yours. A configuration that "
        "an autotuner tried and gave up is a note too. A running process logs the warning once "
        "the fault has recurred for 2.5 s, and otherwise at exit.",
    .example_glob = "reverse_tiles",
};
