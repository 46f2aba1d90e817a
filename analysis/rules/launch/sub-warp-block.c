#include "analysis/rules/launch_case.h"

enum {
    USUAL_BLOCK = 256
};

static void suggest_usual_block(const struct fit *fit, struct text *fix)
{
    if (may_be_tied_to_block(fit)) {
        text_add(fix, "fill the warps by giving each block several tiles; its shared memory may be "
                      "sized for this block, and one larger tile can be slower, so measure");
        return;
    }
    struct demand demand = demand_of(&fit->facts, &fit->config);
    bool bounded = demand.max_threads >= WARP_SIZE && demand.max_threads < USUAL_BLOCK;
    demand.threads = bounded ? demand.max_threads / WARP_SIZE * WARP_SIZE : USUAL_BLOCK;
    text_addf(fix, "use %d threads a block", demand.threads);
    add_occupancy(fix, occupancy_of(fit->gpu, demand));
    if (demand.max_threads && demand.max_threads < WARP_SIZE)
        text_addf(fix, ", and raise the launch bound of %d", demand.max_threads);
}

static enum severity check(const struct launch_case *launch, struct wording *say)
{
    int threads = launch->fit->threads;
    if (threads >= WARP_SIZE || launch->fit->config.unknowns & UNKNOWN_BLOCK)
        return SEVERITY_NONE;
    text_addf(&say->facts, "%s a block %s %d of each warp's 32 lanes idle",
              word_count((uint64_t)threads, "thread", "threads").s,
              threads == 1 ? "leaves" : "leave", WARP_SIZE - threads);
    add_occupancy(&say->facts, launch->fit->occupancy);
    if (launch->grid == GRID_ONE_BLOCK) {
        put_at_stake(say, CONCERN_SERIAL, 1);
        text_add(&say->cost, "none for a scalar update; much for a loop over an array");
        text_add(&say->fix, "if it loops over data, spread the loop over threads and blocks");
    } else if (may_be_tied_to_block(launch->fit) && launch->grid <= GRID_THIN) {
        text_add(&say->cost, "little at this grid, where the SMs have room for all of the warps");
        suggest_usual_block(launch->fit, &say->fix);
        return SEVERITY_NOTE;
    } else {
        text_addf(&say->cost, "%sx the warps that the same threads need in full blocks",
                  word_decimal((double)WARP_SIZE / threads, threads > 29 ? 2 : 1).s);
        put_at_stake(say, CONCERN_SHAPE, 1 - (double)threads / WARP_SIZE);
        suggest_usual_block(launch->fit, &say->fix);
    }
    return unless_one_block(launch);
}

static void reword(struct finding *finding)
{
    if (finding->concern != CONCERN_SERIAL)
        return;
    struct text cost = TEXT_IN(finding->cost);
    text_add(&cost, "too long for a scalar update: part of one warp works while the GPU idles");
}

const struct rule sub_warp_block_rule = {
    .name = "sub-warp-block",
    .checks = {CHECK(launch, check)},
    .reword_as_warning = reword,
    .summary = "A block has fewer than 32 threads.",
    .finds = "This rule finds a kernel that is launched with fewer than 32 threads a block. If the "
             "grid has several blocks, it is a warning, however little time the kernel takes.\n"
             "A grid of one such block is a warning only if the kernel was timed at the "
             "`short-kernel-us` threshold (25 us) or more and always runs on the same stream, and "
             "if the fix gains at least the `gain` threshold (5%) of the time.",
    .why = "The GPU runs threads in warps of 32, and a warp never spans two blocks. A block of 8 "
           "threads takes a whole warp and leaves 24 of its lanes idle. The GPU also has to start "
           "many more blocks for the same work.",
    .fix = "Use 128 or 256 threads a block, and shrink the grid to match. Check that the grid and "
           "the block are not swapped in `<<<grid, block>>>`. If a single thread loops over an "
           "array, spread the loop over threads and blocks.\n"
           "A kernel with shared memory may be written for its block, so the finding names no size "
           "for it. Let each block work on several tiles instead, and measure the change.",
    .quiet =
        "A short kernel on one block, such as an update of a scalar, is only a note. So is a "
        "kernel with "
        "shared memory whose grid leaves most of the GPU empty, since fuller warps would not speed "
        "it up. Kernels of "
        "libraries such as cuBLAS, cuDNN, CUTLASS and PyTorch get only notes; your own "
        "extensions, Triton kernels and CuPy raw kernels count as yours. A configuration that "
        "an autotuner only tried is a note too: that means the kernel has since had at least "
        "ten launches in other configurations, and at least as many as in this one.\n"
        "cuTile kernels, and those with `__block_size__`, are launched with a block of 1 and run "
        "with a block of their own. They are listed as not checked.\n"
        "A running process logs the warning after half a second, or for a single block after "
        "2.5 s.",
    .example_glob = "gather*",
};
