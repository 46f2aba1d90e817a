#include <inttypes.h>

#include "analysis/rules/launch_case.h"

static enum severity check(const struct launch_case *launch, struct wording *say)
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

const struct rule wave_tail_rule = {
    .name = "wave-tail",
    .checks = {CHECK(launch, check)},
    .summary = "The grid is just over a whole number of waves, a wave being the blocks that the "
               "GPU holds at once.",
    .finds =
        "This rule finds a grid that is just over a whole number of waves. A wave is the number "
        "of blocks that the GPU holds at once. It is a warning if the grid needs two or three "
        "waves, at least a third of the places in them are empty, and an SM holds only one or "
        "two of the kernel's blocks. The fix must also gain at least the `gain` threshold (5%) of "
        "the time.",
    .why = "The last few blocks can take as long as a full wave, while most of the GPU idles. If "
           "264 blocks fit at once, a grid of 266 needs a second wave for just two blocks.",
    .fix = "Size the grid to a whole number of waves, and cover the data with a grid-stride loop. "
           "One wave is the result of `cudaOccupancyMaxActiveBlocksPerMultiprocessor` times the "
           "number of SMs. Or use many shorter blocks, so that the last wave matters little; in "
           "Triton, that means smaller tiles.",
    .quiet =
        "It is only a note if an SM holds three blocks or more, because the last blocks speed "
        "up once they have an SM to themselves. A single wave that is spread as unevenly over "
        "the SMs is also a note. Kernels of libraries such as cuBLAS, cuDNN, CUTLASS and "
        "PyTorch get only notes; your own extensions, Triton kernels and CuPy raw kernels count "
        "as yours. A configuration that an autotuner tried and gave up is a note too. A running "
        "process logs the warning once the fault has recurred for 2.5 s, and otherwise at exit.",
    .example_glob = "relax",
};
