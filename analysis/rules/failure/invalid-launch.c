#include <inttypes.h>
#include <string.h>

#include "analysis/rules/rule.h"

enum {
    PORTABLE_CLUSTER = 8,
    LARGEST_CLUSTER = 16,
};

static bool breaks_extents(bool is_grid, struct dim dim, const int limits[3], struct wording *say)
{
    static const char *const extent_names[2][3] = {{"block.x", "block.y", "block.z"},
                                                   {"grid.x", "grid.y", "grid.z"}};
    const uint32_t extents[3] = {dim.x, dim.y, dim.z};
    for (int axis = 0; axis < 3; axis++) {
        if (extents[axis] == 0) {
            say->finding->cause = is_grid ? "empty-grid" : "empty-block";
            text_addf(&say->facts, "%s is 0, and must be at least 1", extent_names[is_grid][axis]);
            text_add(&say->fix, "skip the launch when there is no work, and round divisions up");
            return true;
        }
        if (extents[axis] > (uint32_t)limits[axis]) {
            say->finding->cause = extent_names[is_grid][axis];
            text_addf(&say->facts, "%s is %u, over the limit of %d", extent_names[is_grid][axis],
                      extents[axis], limits[axis]);
            text_add(&say->fix, axis ? "put the long dimension in x, or loop over it in the kernel"
                                     : "launch fewer, and loop over the rest in the kernel");
            return true;
        }
    }
    return false;
}

static bool breaks_grid(const struct attempt *launch, struct wording *say)
{
    return breaks_extents(true, launch->grid, launch->fit->gpu->max_grid, say);
}

static bool breaks_block(const struct attempt *launch, struct wording *say)
{
    const struct fit *fit = launch->fit;
    if (fit->threads <= fit->gpu->threads_per_block)
        return breaks_extents(false, fit->config.block, fit->gpu->max_block, say);
    say->finding->cause = "block-size";
    text_addf(&say->facts, "a block of %" PRIu64 " threads is over the limit of %d",
              dim_volume(fit->config.block), fit->gpu->threads_per_block);
    text_add(&say->fix, "use smaller blocks, such as 256 threads, and more of them");
    return true;
}

static bool breaks_required_block(const struct attempt *launch, struct wording *say)
{
    struct dim required = launch->permits.required_block;
    struct dim block = launch->fit->config.block;
    if (!required.x || memcmp(&required, &block, sizeof(block)) == 0)
        return false;
    say->finding->cause = "required-block";
    text_addf(&say->facts, "a block of %s is not the %s that the kernel requires",
              dim_word(block).s, dim_word(required).s);
    text_addf(&say->fix, "use a block of %s, or change its .reqntid or __block_size__",
              dim_word(required).s);
    return true;
}

static bool breaks_kernel_size(const struct attempt *launch, struct wording *say)
{
    const struct fit *fit = launch->fit;
    struct demand demand = demand_of(&fit->facts, &fit->config);
    demand.shared_bytes = 0;
    if (occupancy_of(fit->gpu, demand).blocks_per_sm == 0) {
        say->finding->cause = "registers";
        text_addf(&say->facts, "%d registers a thread for %d threads do not fit a block's %d",
                  demand.registers, demand.threads, fit->gpu->registers_per_block);
        text_addf(&say->fix, "use at most %d threads a block, or __launch_bounds__(%d)",
                  demand.max_threads, demand.threads);
    } else if (demand.max_threads && demand.threads > demand.max_threads) {
        say->finding->cause = "launch-bound";
        text_addf(&say->facts, "a block of %d threads is over the kernel's launch bound of %d",
                  demand.threads, demand.max_threads);
        text_addf(&say->fix, "use at most %d threads a block, or raise __launch_bounds__",
                  demand.max_threads);
    }
    return say->facts.length > 0;
}

static bool breaks_shared(const struct attempt *launch, struct wording *say)
{
    const struct fit *fit = launch->fit;
    uint32_t dynamic = fit->config.dynamic_shared;
    int fixed = fit->facts.static_shared;
    int most = fit->gpu->shared_opt_in;
    if (dynamic <= (uint32_t)launch->permits.max_dynamic_shared)
        return false;
    text_addf(&say->facts, "%u bytes of dynamic shared memory and %d of static are over ", dynamic,
              fixed);
    if ((int64_t)dynamic + fixed > most) {
        say->finding->cause = "shared-memory";
        text_addf(&say->facts, "this GPU's limit of %d", most);
        text_addf(&say->fix, "use at most %d dynamic bytes", most - fixed);
    } else if (launch->permits.only_portable_shared) {
        say->finding->cause = "shared-memory-mode";
        text_addf(&say->facts, "the portable %d that the shared memory mode asks for",
                  launch->permits.max_dynamic_shared + fixed);
        text_add(&say->fix, "use a shared memory mode that allows non-portable sizes");
    } else {
        say->finding->cause = "shared-memory-opt-in";
        text_addf(&say->facts, "the %d that the kernel may use without opting in to more",
                  launch->permits.max_dynamic_shared + fixed);
        text_addf(&say->fix,
                  "first call cudaFuncSetAttribute(kernel, "
                  "cudaFuncAttributeMaxDynamicSharedMemorySize, %u)",
                  dynamic);
    }
    return true;
}

static bool breaks_cluster(const struct attempt *launch, struct wording *say)
{
    struct dim cluster = launch->fit->config.cluster;
    struct dim required = launch->permits.required_cluster;
    struct dim grid = launch->grid;
    uint64_t size = dim_volume(cluster);
    int most = launch->permits.large_clusters ? LARGEST_CLUSTER : PORTABLE_CLUSTER;
    if (!size) {
        if (!launch->permits.needs_cluster)
            return false;
        say->finding->cause = "cluster-missing";
        text_add(&say->facts, "the kernel needs a cluster size, and the launch gives none");
        text_add(&say->fix, "set cudaLaunchAttributeClusterDimension");
    } else if (size > 1 && launch->fit->gpu->major < 9) {
        say->finding->cause = "cluster-unsupported";
        text_add(&say->facts, "clusters need compute capability 9.0");
        text_add(&say->fix, "launch without clusters on this GPU");
    } else if (dim_volume(required) && memcmp(&required, &cluster, sizeof(cluster)) != 0) {
        say->finding->cause = "cluster-mismatch";
        text_addf(&say->facts, "a cluster of %s is not the %s that the kernel requires",
                  dim_word(cluster).s, dim_word(required).s);
        text_add(&say->fix, "leave the cluster attribute out, or match __cluster_dims__");
    } else if (!(launch->fit->config.unknowns & UNKNOWN_GRID) &&
               (grid.x % cluster.x || grid.y % cluster.y || grid.z % cluster.z)) {
        say->finding->cause = "cluster-remainder";
        text_addf(&say->facts, "a grid of %s is not a whole number of clusters of %s",
                  dim_word(grid).s, dim_word(cluster).s);
        text_add(&say->fix, "round the grid up to a multiple of the cluster");
    } else if (size > (uint64_t)most) {
        say->finding->cause = "cluster-size";
        text_addf(&say->facts, "a cluster of %" PRIu64 " blocks is over the limit of %d", size,
                  most);
        text_addf(&say->fix, "use at most 8, or up to 16 with %s",
                  launch->permits.only_portable_clusters
                      ? "a cluster size mode that allows non-portable sizes"
                      : "cudaFuncAttributeNonPortableClusterSizeAllowed");
    }
    return say->facts.length > 0;
}

static bool breaks_cooperative(const struct attempt *launch, struct wording *say)
{
    uint64_t resident = launch->fit->resident_blocks;
    if (!launch->fit->config.cooperative || !resident || dim_volume(launch->grid) <= resident)
        return false;
    say->finding->cause = "cooperative";
    text_addf(&say->facts,
              "a cooperative launch needs all %" PRIu64 " blocks resident, and %" PRIu64 " fit",
              dim_volume(launch->grid), resident);
    text_addf(&say->fix, "use at most %" PRIu64 " blocks, with a grid-stride loop", resident);
    return true;
}

static enum severity check(const struct attempt *launch, struct wording *say)
{
    static bool (*const limits[])(const struct attempt *, struct wording *) = {
        breaks_grid,   breaks_required_block, breaks_block,       breaks_kernel_size,
        breaks_shared, breaks_cluster,        breaks_cooperative,
    };
    if (launch->escaped_capture)
        return SEVERITY_NONE;
    text_add(&say->cost, "the kernel did not run");
    for (size_t i = 0; launch->fit && i < COUNT_OF(limits); i++)
        if (limits[i](launch, say))
            return SEVERITY_ERROR;
    say->finding->cause = "unknown";
    text_addf(&say->facts, "the driver returned error %d, for no limit that warplint knows",
              launch->status);
    text_add(&say->fix, "check the kernel's arguments, required block size and launch attributes; "
                        "CUDA_LOG_FILE=stderr makes recent drivers give the reason");
    return launch->status ? SEVERITY_ERROR : SEVERITY_NONE;
}

const struct rule invalid_launch_rule = {
    .name = "invalid-launch",
    .checks = {CHECK(attempt, check)},
    .summary = "The driver refused a launch because it breaks a limit of the GPU or of the kernel.",
    .finds = "This rule finds a kernel launch that the driver refused. It is always an error, and "
             "the finding names the limit that was broken: the grid's or block's dimensions, the "
             "registers that a block may use, the kernel's `__launch_bounds__`, its shared memory, "
             "the cluster size, or the number of blocks that a cooperative launch can keep on the "
             "GPU at once.",
    .why = "The kernel does not run. CUDA often says no more than \"invalid argument\", and a "
           "`<<<...>>>` launch returns no status at all, so a program that does not call "
           "`cudaGetLastError()` carries on with stale data.",
    .fix = "Keep to the limit that the finding names. To use more than 48 KiB of shared memory, "
           "first opt in with `cudaFuncSetAttribute` and "
           "`cudaFuncAttributeMaxDynamicSharedMemorySize`. Put a long grid dimension in x, because "
           "y and z end at 65,535. Skip the launch when there is no work, because a grid of 0 "
           "blocks is refused; in a PyTorch extension, an empty tensor is the usual cause.\n"
           "If no known limit was broken, the finding gives the driver's error number. Set "
           "`CUDA_LOG_FILE=stderr` to make a recent driver print its reason.",
    .quiet =
        "The rule says nothing about a launch that the driver accepts, even if the kernel later "
        "fails on a bad address. It is never a note, whoever wrote the kernel and whether or "
        "not the program handles the error. Suppress it if your program tries launches on "
        "purpose to find out what fits.",
    .example_glob = "double_tiles",
};
