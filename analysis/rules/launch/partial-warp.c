#include "analysis/rules/launch_case.h"

static const struct threshold idle_lanes = {
    "idle-lanes", 5, 100, "The percentage of a block's lanes that must idle for a warning."};

static enum severity check(const struct launch_case *launch, struct wording *say)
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
    add_tie_to_block(&say->fix, launch->fit);
    put_at_stake(say, CONCERN_SHAPE, idle / 100.0);
    return idle < threshold(say, &idle_lanes) ? SEVERITY_NOTE : unless_one_block(launch);
}

const struct rule partial_warp_rule = {
    .name = "partial-warp",
    .checks = {CHECK(launch, check)},
    .thresholds = {&idle_lanes},
    .summary = "A block's size is not a multiple of 32.",
    .finds =
        "This rule finds a block of more than 32 threads whose size is not a multiple of 32. It "
        "is a warning if the idle lanes of the last warp make up at least the `idle-lanes` "
        "threshold (5%) of the block's lanes and the grid has more than one block, however "
        "little time the kernel takes.",
    .why = "The GPU runs threads in warps of 32, and a partly filled warp takes as much time and "
           "as many registers as a full one. A block of 33 threads therefore costs as much as a "
           "block of 64. A warp shuffle or reduction that assumes 32 lanes also gives wrong "
           "results in the last warp.",
    .fix = "Round the block size to a multiple of 32; the finding gives the two nearest. Round the "
           "grid up to cover the data, and guard the extra threads with a test such as `if (i < "
           "count)`. In a PyTorch extension, do not use a tensor's dimension as the block size "
           "without rounding it.",
    .quiet =
        "It is only a note if fewer lanes idle, as in a block of 1,000 threads, or if the grid "
        "is one block. Blocks of under 32 threads are left to `sub-warp-block`. Kernels of "
        "libraries such as cuBLAS, cuDNN, CUTLASS and PyTorch get only notes; your own "
        "extensions, Triton kernels and CuPy raw kernels count as yours. A configuration that "
        "an autotuner only tried is a note too: that means the kernel has since had at least "
        "ten launches in other configurations, and at least as many as in this one. A running "
        "process logs the warning after half a second.",
    .example_glob = "smooth*",
};
