/* Launches that went wrong: which limit a refused one broke, and what escaping a capture means. */
#include "analysis/core/launch_rules.h"

#include <inttypes.h>
#include <string.h>

enum {
    PORTABLE_CLUSTER = 8,
    LARGEST_CLUSTER = 16,
};

struct refused {
    const struct fit *fit;
    struct dim grid;
    const struct kernel_permits *permits;
};

static bool breaks_extents(const char *what, struct dim dim, const int limits[3],
                           struct wording *say)
{
    const uint32_t extents[3] = {dim.x, dim.y, dim.z};
    for (int axis = 0; axis < 3; axis++) {
        if (extents[axis] == 0) {
            text_addf(&say->facts, "%s.%c is 0, and must be at least 1", what, "xyz"[axis]);
            text_add(&say->fix, "skip the launch when there is no work, and round divisions up");
            return true;
        }
        if (extents[axis] > (uint32_t)limits[axis]) {
            text_addf(&say->facts, "%s.%c is %u, over the limit of %d", what, "xyz"[axis],
                      extents[axis], limits[axis]);
            text_add(&say->fix, axis ? "put the long dimension in x, or loop over it in the kernel"
                                     : "launch fewer, and loop over the rest in the kernel");
            return true;
        }
    }
    return false;
}

static bool breaks_grid(const struct refused *launch, struct wording *say)
{
    return breaks_extents("grid", launch->grid, launch->fit->gpu->max_grid, say);
}

static bool breaks_block(const struct refused *launch, struct wording *say)
{
    const struct fit *fit = launch->fit;
    if (fit->threads <= fit->gpu->threads_per_block)
        return breaks_extents("block", fit->config.block, fit->gpu->max_block, say);
    text_addf(&say->facts, "a block of %" PRIu64 " threads is over the limit of %d",
              dim_volume(fit->config.block), fit->gpu->threads_per_block);
    text_add(&say->fix, "use smaller blocks, such as 256 threads, and more of them");
    return true;
}

static bool breaks_kernel_size(const struct refused *launch, struct wording *say)
{
    const struct fit *fit = launch->fit;
    struct demand demand = demand_of(&fit->facts, &fit->config);
    demand.shared_bytes = 0;
    if (occupancy_of(fit->gpu, demand).blocks_per_sm == 0) {
        text_addf(&say->facts, "%d registers a thread for %d threads do not fit a block's %d",
                  demand.registers, demand.threads, fit->gpu->registers_per_block);
        text_addf(&say->fix, "use at most %d threads a block, or __launch_bounds__(%d)",
                  demand.max_threads, demand.threads);
    } else if (demand.max_threads && demand.threads > demand.max_threads) {
        text_addf(&say->facts, "a block of %d threads is over the kernel's launch bound of %d",
                  demand.threads, demand.max_threads);
        text_addf(&say->fix, "use at most %d threads a block, or raise __launch_bounds__",
                  demand.max_threads);
    }
    return say->facts.length > 0;
}

static bool breaks_shared(const struct refused *launch, struct wording *say)
{
    const struct fit *fit = launch->fit;
    uint32_t dynamic = fit->config.dynamic_shared;
    int fixed = fit->facts.static_shared;
    int most = fit->gpu->shared_opt_in;
    if (dynamic <= (uint32_t)launch->permits->max_dynamic_shared)
        return false;
    text_addf(&say->facts, "%u bytes of dynamic shared memory and %d of static are over ", dynamic,
              fixed);
    if ((int64_t)dynamic + fixed > most) {
        text_addf(&say->facts, "this GPU's limit of %d", most);
        text_addf(&say->fix, "use at most %d dynamic bytes", most - fixed);
    } else {
        text_addf(&say->facts, "the %d that the kernel may use without opting in to more",
                  launch->permits->max_dynamic_shared + fixed);
        text_addf(&say->fix,
                  "first call cudaFuncSetAttribute(kernel, "
                  "cudaFuncAttributeMaxDynamicSharedMemorySize, %u)",
                  dynamic);
    }
    return true;
}

static bool breaks_cluster(const struct refused *launch, struct wording *say)
{
    struct dim cluster = launch->fit->config.cluster;
    struct dim required = launch->permits->required_cluster;
    struct dim grid = launch->grid;
    uint64_t size = dim_volume(cluster);
    int most = launch->permits->large_clusters ? LARGEST_CLUSTER : PORTABLE_CLUSTER;
    if (!size) {
        if (!launch->permits->needs_cluster)
            return false;
        text_add(&say->facts, "the kernel needs a cluster size, and the launch gives none");
        text_add(&say->fix, "set cudaLaunchAttributeClusterDimension");
    } else if (size > 1 && launch->fit->gpu->major < 9) {
        text_add(&say->facts, "clusters need compute capability 9.0");
        text_add(&say->fix, "launch without clusters on this GPU");
    } else if (dim_volume(required) && memcmp(&required, &cluster, sizeof(cluster)) != 0) {
        text_addf(&say->facts, "a cluster of %s is not the %s that the kernel requires",
                  dim_word(cluster).s, dim_word(required).s);
        text_add(&say->fix, "leave the cluster attribute out, or match __cluster_dims__");
    } else if (grid.x % cluster.x || grid.y % cluster.y || grid.z % cluster.z) {
        text_addf(&say->facts, "a grid of %s is not a whole number of clusters of %s",
                  dim_word(grid).s, dim_word(cluster).s);
        text_add(&say->fix, "round the grid up to a multiple of the cluster");
    } else if (size > (uint64_t)most) {
        text_addf(&say->facts, "a cluster of %" PRIu64 " blocks is over the limit of %d", size,
                  most);
        text_add(&say->fix, "use at most 8, or up to 16 with "
                            "cudaFuncAttributeNonPortableClusterSizeAllowed");
    }
    return say->facts.length > 0;
}

static bool breaks_cooperative(const struct refused *launch, struct wording *say)
{
    uint64_t resident = launch->fit->resident_blocks;
    if (!launch->fit->config.cooperative || !resident || dim_volume(launch->grid) <= resident)
        return false;
    text_addf(&say->facts,
              "a cooperative launch needs all %" PRIu64 " blocks resident, and %" PRIu64 " fit",
              dim_volume(launch->grid), resident);
    text_addf(&say->fix, "use at most %" PRIu64 " blocks, with a grid-stride loop", resident);
    return true;
}

bool launch_check_limits(const struct fit *fit, struct dim grid,
                         const struct kernel_permits *permits, struct verdict *verdict)
{
    static bool (*const limits[])(const struct refused *, struct wording *) = {
        breaks_grid,   breaks_block,   breaks_kernel_size,
        breaks_shared, breaks_cluster, breaks_cooperative,
    };
    struct refused launch = {fit, grid, permits};
    struct wording say = verdict_start(verdict, RULE_INVALID_LAUNCH, SEVERITY_ERROR);
    text_add(&say.cost, "the kernel did not run");
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (limits[i](&launch, &say))
            return true;
    return false;
}

/* A stream that was chosen may be outside on purpose; a default one was only forgotten. */
void launch_explain_escape(bool on_default_stream, bool ran, struct verdict *verdict)
{
    struct wording say = verdict_start(verdict, RULE_CAPTURE_ESCAPE,
                                       on_default_stream ? SEVERITY_ERROR : SEVERITY_NOTE);
    text_addf(&say.facts, "it was launched on %s during a graph capture",
              on_default_stream ? "the default stream" : "a stream outside the capture");
    text_add(&say.cost, ran ? "it ran once, now, and no replay of the graph will run it"
                            : "the driver refused it, and the capture is lost");
    text_add(&say.fix,
             on_default_stream
                 ? "launch it on the capturing stream"
                 : "if it belongs in the graph, make its stream wait for an event of the capture");
}
