#include "analysis/rules/launch_case.h"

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

static enum severity check(const struct launch_case *launch, struct wording *say)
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
    add_tie_to_block(&say->fix, launch->fit);
    put_at_stake(say, CONCERN_SHAPE, 0);
    return whole_rows ? SEVERITY_NOTE : unless_one_block(launch);
}

const struct rule divergence_prone_shape_rule = {
    .name = "divergence-prone-shape",
    .checks = {CHECK(launch, check)},
    .confirmed_by = "divergent-branch",
    .summary = "A block's rows cut across warps, or several rows share a warp.",
    .finds =
        "This rule finds a two- or three-dimensional block of 32 threads or more whose rows are "
        "not a multiple of 32 threads long. It is a warning if the rows cut across warps, as in "
        "a block of 10 x 10, and the grid has more than one block, however little time the "
        "kernel takes. The rule looks only at the shape; `divergent-branch` reads the kernel's "
        "code.",
    .why = "Threads are numbered along x first, and each 32 in a row form a warp. With rows of 10 "
           "threads, one warp holds parts of four rows. If the kernel branches on the row or the "
           "column, such a warp runs both arms in turn, with some of its lanes idle in each.",
    .fix = "Make `blockDim.x` a multiple of 32, as in `dim3 block(32, 8)`, so that each warp lies "
           "within one row. Compute the grid from the new block, and guard the threads that fall "
           "outside the data.",
    .quiet =
        "It is only a note if whole rows share a warp, as in a block of 16 x 16, or if the grid "
        "is one block. Kernels of libraries such as cuBLAS, cuDNN, CUTLASS and PyTorch get only "
        "notes; your own extensions, Triton kernels and CuPy raw kernels count as yours. A "
        "configuration that an autotuner only tried is a note too: that means the kernel has "
        "since had at least ten launches in other configurations, and at least as many as in "
        "this one. A running process logs the warning after half a second.",
    .example_glob = "interlace",
};
