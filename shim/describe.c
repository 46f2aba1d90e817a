#include "shim/describe.h"

#include "analysis/core/launch_rules.h"
#include "shim/contexts.h"
#include "shim/helper.h"
#include "shim/images.h"
#include "shim/journal.h"
#include "shim/registry.h"
#include "shim/sites.h"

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

static _Atomic(CUfunction) *known_function(CUfunction handle)
{
    return &known_functions[hash_mix((uintptr_t)handle) % COUNT_OF(known_functions)];
}

void describe_expect_function(CUfunction function)
{
    *known_function(function) = function;
}

static int attribute_or(CUfunction function, CUfunction_attribute attribute, int otherwise)
{
    int value;
    return ASK(cuFuncGetAttribute, &value, attribute, function) ? value : otherwise;
}

/* A launch takes either kind of handle, and each kind's queries refuse the other. */
static CUfunction function_of(CUfunction handle)
{
    CUfunction function;
    if (*known_function(handle) == handle &&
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

static int ask_resident_clusters(CUfunction function, const struct launch_config *config)
{
    struct dim cluster = config->cluster;
    struct dim block = config->block;
    CUlaunchAttribute size = {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                              .value.clusterDim = {cluster.x, cluster.y, cluster.z}};
    CUlaunchConfig one_cluster = {
        cluster.x, cluster.y, cluster.z, block.x, block.y, block.z, config->dynamic_shared,
        NULL,      &size,     1,
    };
    int clusters;
    return ASK(cuOccupancyMaxActiveClusters, &clusters, function, &one_cluster) ? clusters : -1;
}

/* The driver's queries cannot be told of a carve-out that is given with the launch. */
static void ask_occupancy(const struct launch *launch, struct answers *answers)
{
    struct launch_config *config = &answers->config;
    int blocks;
    if (launch->carveout != CARVEOUT_DEFAULT)
        return;
    if (ASK(cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, answers->function,
            (int)dim_volume(config->block), config->dynamic_shared))
        config->driver_blocks_per_sm = blocks;
    if (dim_volume(config->cluster) > 1)
        config->driver_clusters = ask_resident_clusters(answers->function, config);
}

static bool ask_here(const struct launch *launch, bool launchable, struct answers *answers)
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
    };
    if (launchable)
        ask_occupancy(launch, answers);
    return true;
}

/* A CUkernel runs in its stream's context, which need not be the current one. */
static bool ask(const struct launch *launch, unsigned context, bool launchable,
                struct answers *answers)
{
    CUcontext wanted = context_handle(context);
    CUcontext current;
    if (!wanted || !ASK(cuCtxGetCurrent, &current))
        return false;
    if (current == wanted)
        return ask_here(launch, launchable, answers);
    if (!ASK(cuCtxPushCurrent_v2, wanted))
        return false;
    bool answered = ask_here(launch, launchable, answers);
    (void)DRIVER(cuCtxPopCurrent_v2, &wanted);
    return answered;
}

struct shape *describe_launch(const struct call *call, const struct launch *launch,
                              unsigned context)
{
    struct answers answers;
    if (!ask(launch, context, true, &answers))
        return NULL;
    struct shape *shape =
        registry_shape(call, answers.symbol, context_gpu(context), &answers.facts, &answers.config);
    if (shape && !shape->key.kernel->image)
        shape->key.kernel->image = image_of_launch(launch->function);
    return shape;
}

static void explain_by_status(CUresult status, struct verdict *verdict)
{
    struct wording say = verdict_start(verdict, RULE_INVALID_LAUNCH, SEVERITY_ERROR);
    text_addf(&say.facts, "the driver returned error %d, for no limit that warplint knows", status);
    text_add(&say.cost, "the kernel did not run");
    text_add(&say.fix, "check the kernel's arguments and launch attributes; CUDA_LOG_FILE=stderr "
                       "makes recent drivers give the reason");
}

static void raise_about(const struct call *call, const struct launch *launch, unsigned context,
                        const struct answers *answers, const struct verdict *verdict)
{
    struct example example = {NULL, site_of_launch(call), launch->grid, launch->block,
                              launch->dynamic_shared};
    if (answers)
        example.kernel =
            registry_kernel(answers->symbol, context_gpu(context), &answers->facts, example.site);
    struct ledger *ledger = journal_open();
    ledger->refused += call->status != CUDA_SUCCESS;
    bool is_new = ledger_raise(ledger, verdict, &example);
    journal_close();
    if (is_new && verdict->severity == SEVERITY_ERROR)
        helper_flush(false);
}

void describe_refusal(const struct call *call, const struct launch *launch, unsigned context)
{
    struct answers answers;
    struct verdict verdict;
    bool answered =
        ask(launch, context, call->status == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, &answers);
    struct fit fit =
        answered ? fit_of(context_gpu(context), &answers.facts, &answers.config) : (struct fit){0};
    if (!answered || !launch_check_limits(&fit, launch->grid, &answers.permits, &verdict))
        explain_by_status(call->status, &verdict);
    raise_about(call, launch, context, answered ? &answers : NULL, &verdict);
}

void describe_escape(const struct call *call, const struct launch *launch, struct lane lane)
{
    struct answers answers;
    struct verdict verdict;
    launch_explain_escape(lane.stream == LEGACY_STREAM || is_per_thread_stream(lane.stream),
                          call->status == CUDA_SUCCESS, &verdict);
    raise_about(call, launch, lane.context,
                ask(launch, lane.context, false, &answers) ? &answers : NULL, &verdict);
}
