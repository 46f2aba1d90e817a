#include "shim/track/describe.h"

#include "analysis/run/kernels/owners.h"
#include "shim/callsite/sites.h"
#include "shim/process/gaps.h"
#include "shim/process/shared_catalog.h"
#include "shim/track/contexts.h"
#include "shim/track/images.h"
#include "shim/track/queue.h"

enum {
    PORTABLE_SHARED = 48 << 10,
    FUNCTION_MODES_SINCE = 13030,
};

/* What the driver says of a launch. */
struct answers {
    CUfunction function;
    const char *symbol;
    struct word stand_in_symbol;
    struct kernel_facts facts;
    struct launch_config config;
    struct kernel_permits permits;
};

static _Atomic(CUfunction) known_functions[1024];

static _Atomic(CUfunction) *slot_of_function(CUfunction handle)
{
    return &known_functions[hash_place((uintptr_t)handle, COUNT_OF(known_functions))];
}

void describe_expect_function(CUfunction function)
{
    *slot_of_function(function) = function;
}

static int attribute_or(CUfunction function, CUfunction_attribute attribute, int otherwise)
{
    int value;
    return ASK(cuFuncGetAttribute, &value, attribute, function) ? value : otherwise;
}

CUfunction function_of(CUfunction handle)
{
    CUfunction function;
    if (*slot_of_function(handle) == handle &&
        attribute_or(handle, CU_FUNC_ATTRIBUTE_NUM_REGS, -1) >= 0)
        return handle;
    return ASK(cuKernelGetFunction, &function, (CUkernel)handle) ? function : handle;
}

static bool ask_facts(CUfunction function, struct kernel_facts *facts)
{
    return ASK(cuFuncGetAttribute, &facts->registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function) &&
           ASK(cuFuncGetAttribute, &facts->static_shared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
               function) &&
           ASK(cuFuncGetAttribute, &facts->local_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
               function) &&
           ASK(cuFuncGetAttribute, &facts->max_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
               function);
}

static struct kernel_permits ask_permits(CUfunction f)
{
    return (struct kernel_permits){
        .max_dynamic_shared =
            attribute_or(f, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, INT32_MAX),
        .large_clusters = attribute_or(f, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 0),
        .needs_cluster = attribute_or(f, CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET, 0),
        .required_cluster = {(uint32_t)attribute_or(f, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 0),
                             (uint32_t)attribute_or(f, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
                                                    0),
                             (uint32_t)attribute_or(f, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH,
                                                    0)},
    };
}

/* Drivers before CUDA 12.3 cannot name a kernel. */
static void ask_symbol(struct answers *answers)
{
    if (ASK(cuFuncGetName, &answers->symbol, answers->function) && answers->symbol)
        return;
    struct text text = TEXT_IN(answers->stand_in_symbol.s);
    text_addf(&text, "(unnamed %p)", (void *)answers->function);
    answers->symbol = answers->stand_in_symbol.s;
}

/* A launch's modes take the place of what the kernel has opted in to. */
static void apply_modes(const struct launch *launch, const struct gpu *gpu, struct answers *answers)
{
    struct kernel_permits *permits = &answers->permits;
    enum limit_mode shared = launch->shared_mode;
    /* Only where it matters, since drivers that lack the attribute log the question as an error. */
    if (!shared && launch->dynamic_shared > (uint32_t)permits->max_dynamic_shared &&
        driver_is_at_least(FUNCTION_MODES_SINCE))
        shared =
            (enum limit_mode)attribute_or(answers->function, FUNCTION_ATTRIBUTE_SHARED_MODE, 0);
    permits->only_portable_shared = shared == MODE_PORTABLE;
    if (shared == MODE_PORTABLE || shared == MODE_NON_PORTABLE)
        permits->max_dynamic_shared =
            (shared == MODE_PORTABLE ? PORTABLE_SHARED : gpu->shared_opt_in) -
            answers->facts.static_shared;
    else if (shared)
        permits->max_dynamic_shared = INT32_MAX;
    permits->only_portable_clusters = launch->cluster_mode == MODE_PORTABLE;
    if (launch->cluster_mode)
        permits->large_clusters = launch->cluster_mode == MODE_NON_PORTABLE;
}

/* __cluster_dims__ also makes the kernel need a cluster, and __block_size__ does not. */
static bool may_have_block_size(const struct kernel_permits *permits)
{
    return permits->required_cluster.x && !permits->needs_cluster;
}

/* No query tells of a required block, so a kernel that has one is known only by its code. */
static bool code_may_set_block(const struct call *call, const struct launch *launch,
                               const char *symbol)
{
    const struct image *image = image_of_launch(launch->function);
    if (!image || image->build.blocks != BLOCKS_UNREADABLE)
        return image && image->build.blocks == BLOCKS_REQUIRED;
    /* Most frameworks pack their code, and would otherwise lose the notes on their kernels. */
    const struct site *site = site_of_launch(call);
    return !owner_of(symbol, site ? site->place.frames[0].library : "");
}

static uint16_t unknowns_of(const struct call *call, const struct launch *launch,
                            const struct gpu *gpu, const struct answers *answers)
{
    bool has_block_size = may_have_block_size(&answers->permits);
    int64_t shared = (int64_t)launch->dynamic_shared + answers->facts.static_shared;
    uint16_t unknowns = 0;
    if (dim_volume(launch->block) == 1 &&
        (has_block_size || code_may_set_block(call, launch, answers->symbol)))
        unknowns |= UNKNOWN_BLOCK;
    if (has_block_size && dim_volume(answers->permits.required_cluster) > 1)
        unknowns |= UNKNOWN_GRID;
    if (launch->shared_mode == MODE_PREFER_OVERSIZED || shared > gpu->shared_opt_in)
        unknowns |= UNKNOWN_OCCUPANCY;
    return unknowns;
}

static void add_mode(CUlaunchConfig *config, CUlaunchAttributeID id, enum limit_mode mode)
{
    if (!mode)
        return;
    CUlaunchAttribute *attribute = &config->attrs[config->numAttrs++];
    attribute->id = id;
    memcpy(&attribute->value, &mode, sizeof(mode));
}

static int16_t ask_resident_clusters(const struct launch *launch, const struct answers *answers)
{
    struct dim cluster = answers->config.cluster;
    struct dim block = launch->block;
    CUlaunchAttribute attributes[3] = {{.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                        .value.clusterDim = {cluster.x, cluster.y, cluster.z}}};
    CUlaunchConfig one_cluster = {
        cluster.x, cluster.y,  cluster.z, block.x, block.y, block.z, launch->dynamic_shared,
        NULL,      attributes, 1,
    };
    add_mode(&one_cluster, LAUNCH_ATTRIBUTE_CLUSTER_MODE, launch->cluster_mode);
    add_mode(&one_cluster, LAUNCH_ATTRIBUTE_SHARED_MODE, launch->shared_mode);
    int clusters;
    if (!ASK(cuOccupancyMaxActiveClusters, &clusters, answers->function, &one_cluster))
        return -1;
    return (int16_t)clusters;
}

/*
 * The driver's queries cannot be told of a carve-out that is given with the launch, nor the first
 * of them of a mode that allows more shared memory than the kernel has opted in to.
 */
static void ask_occupancy(const struct launch *launch, struct answers *answers)
{
    struct launch_config *config = &answers->config;
    int blocks;
    if (launch->carveout != CARVEOUT_DEFAULT ||
        config->unknowns & (UNKNOWN_BLOCK | UNKNOWN_OCCUPANCY))
        return;
    if (config->dynamic_shared <= (uint32_t)answers->permits.max_dynamic_shared &&
        ASK(cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, answers->function,
            (int)dim_volume(config->block), config->dynamic_shared))
        config->driver_blocks_per_sm = blocks;
    if (dim_volume(config->cluster) > 1)
        config->driver_clusters = ask_resident_clusters(launch, answers);
}

static bool ask_here(const struct call *call, const struct launch *launch, const struct gpu *gpu,
                     struct answers *answers)
{
    CUfunction function = answers->function = function_of(launch->function);
    if (!ask_facts(function, &answers->facts))
        return false;
    ask_symbol(answers);
    answers->permits = ask_permits(function);
    answers->config = (struct launch_config){
        .block = launch->block,
        .cluster = launch->cluster.x ? launch->cluster : answers->permits.required_cluster,
        .dynamic_shared = launch->dynamic_shared,
        .carveout = launch->carveout != CARVEOUT_DEFAULT
                        ? launch->carveout
                        : attribute_or(function, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                                       CARVEOUT_DEFAULT),
        .cooperative = launch->cooperative,
        .driver_blocks_per_sm = -1,
        .driver_clusters = -1,
        .unknowns = unknowns_of(call, launch, gpu, answers),
    };
    if (call->status == CUDA_SUCCESS || call->status == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE)
        ask_occupancy(launch, answers);
    if (call->status != CUDA_SUCCESS)
        apply_modes(launch, gpu, answers);
    return true;
}

/* A CUkernel runs in its stream's context, which need not be the current one. */
static bool ask(const struct call *call, const struct launch *launch, unsigned context,
                struct answers *answers)
{
    CUcontext wanted = context_handle(context);
    CUcontext current;
    if (!wanted || !ASK(cuCtxGetCurrent, &current))
        return false;
    if (current == wanted)
        return ask_here(call, launch, context_gpu(context), answers);
    if (!ASK(cuCtxPushCurrent_v2, wanted))
        return false;
    bool answered = ask_here(call, launch, context_gpu(context), answers);
    (void)DRIVER(cuCtxPopCurrent_v2, &wanted);
    return answered;
}

static struct configuration *add_configuration(const struct call *call, const struct gpu *gpu,
                                               const struct answers *answers)
{
    const struct site *site = site_of_launch(call);
    struct kernel *kernel = shared_catalog_kernel(answers->symbol, gpu, &answers->facts, site);
    /* A library's kernels could as a rule get only notes, and are not worth a gap. */
    if (kernel && !kernel->owner && answers->config.unknowns)
        note_gap(GAP_UNKNOWN_SHAPES);
    return kernel ? shared_catalog_configuration(kernel, &answers->config, site) : NULL;
}

struct configuration *describe_launch(const struct call *call, const struct launch *launch,
                                      unsigned context)
{
    struct answers answers;
    if (!ask(call, launch, context, &answers))
        return NULL;
    const struct gpu *gpu = context_gpu(context);
    bool has_room;
    struct configuration *configuration =
        shared_catalog_find(answers.symbol, gpu, &answers.facts, &answers.config, &has_room);
    if (!configuration && has_room)
        configuration = add_configuration(call, gpu, &answers);
    if (configuration && !configuration->key.kernel->image)
        configuration->key.kernel->image = image_of_launch(launch->function);
    return configuration;
}

bool describe_attempt(const struct call *call, const struct launch *launch, struct stream_ref ref,
                      bool escaped_capture)
{
    struct attempt attempt = {.grid = launch->grid,
                              .status = (int)call->status,
                              escaped_capture,
                              ref.stream == LEGACY_STREAM || is_per_thread_stream(ref.stream)};
    struct subject subject = {.site = site_of_launch(call)};
    struct answers answers;
    struct fit fit;
    if (ask(call, launch, ref.context, &answers)) {
        const struct gpu *gpu = context_gpu(ref.context);
        fit = fit_of(gpu, &answers.facts, &answers.config);
        attempt.fit = &fit;
        attempt.permits = answers.permits;
        struct kernel *kernel =
            shared_catalog_kernel(answers.symbol, gpu, &answers.facts, subject.site);
        if (kernel)
            subject = (struct subject){kernel, .grid = launch->grid, launch->block,
                                       launch->dynamic_shared, subject.site};
    }
    bool is_new_error = linter_add_attempt(open_linter(), &attempt, &subject);
    close_linter();
    return is_new_error;
}
