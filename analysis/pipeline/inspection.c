#include "analysis/pipeline/inspection.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "analysis/base/demangle.h"
#include "analysis/rules/launch_case.h"
#include "analysis/rules/list.h"
#include "analysis/run/kernels/owners.h"

/* With no grid to judge, a launch is taken to fill the GPU many times over. */
#define MANY_BLOCKS (UINT64_C(1) << 20)

static const struct rule_options defaults;

struct inspector {
    struct inspection *inspection;
    struct inspected_kernel kernel;
    struct dim block; /* that it would run with */
};

static void add_finding(const struct inspector *inspector, struct finding finding)
{
    struct inspection *inspection = inspector->inspection;
    struct subject *subject = &finding.subject;
    subject->name = inspector->kernel.name;
    subject->symbol = inspector->kernel.listed->symbol;
    subject->never_launched = true;
    subject->block = inspector->block;
    const char *path = inspection->options.path;
    finding_apply_owner(&finding, check_of(finding.rule, AT_build)
                                      ? builder_of(subject->symbol, path)
                                      : owner_of(subject->symbol, path));
    if (finding.severity > inspection->gravest)
        inspection->gravest = finding.severity;
    finding_list_add(&inspection->findings, &finding);
}

static int wanted_version(const struct inspection *inspection)
{
    return inspection->options.gpu ? gpu_version(inspection->options.gpu) : 0;
}

static int preference(const struct kernel_build *build, int gpu)
{
    bool cubin = build->kind == CODE_CUBIN;
    if (gpu && !(cubin ? cubin_runs_on : ptx_runs_on)(build->target, gpu))
        return 0;
    return (cubin << 20) + build->target.version + 1;
}

/* NULL if no build of it runs on `gpu`. */
static const struct kernel_build *best_build(const struct listed_kernel *kernel, int gpu)
{
    const struct kernel_build *best = NULL;
    for (int i = 0; i < kernel->builds.count; i++)
        if (preference(&kernel->builds.items[i], gpu) > (best ? preference(best, gpu) : 0))
            best = &kernel->builds.items[i];
    return best;
}

static bool is_refuted(const struct rule *rule, const struct code_result *code)
{
    if (!rule->confirmed_by || !code)
        return false;
    for (int i = 0; i < code->findings.count; i++)
        if (strcmp(code->findings.items[i].rule->name, rule->confirmed_by) == 0)
            return false;
    return true;
}

/* A block of one thread is CU_LAUNCH_KERNEL_REQUIRED_BLOCK_DIM: it asks for the kernel's own. */
static struct dim block_for(const struct kernel_build *build, struct dim given)
{
    return build->required_block.x && dim_volume(given) == 1 ? build->required_block : given;
}

/* Returns false if the GPU is unknown. Only the limits on a block's shape, which all GPUs share,
 * are then to be trusted. */
static bool choose_gpu(const struct inspection_options *options, struct target target,
                       struct gpu *gpu)
{
    if (options->gpu)
        *gpu = *options->gpu;
    bool known = options->gpu || gpu_from_arch(target_word(target).s, gpu);
    if (!known)
        gpu_from_arch("sm_90", gpu);
    return known;
}

/* Returns false if the launch would be refused. */
static bool check_launch(const struct inspector *inspector, const struct kernel_build *build)
{
    const struct inspection_options *options = &inspector->inspection->options;
    struct gpu gpu;
    struct kernel_facts facts = build->facts;
    struct launch_config config = {inspector->block, .dynamic_shared = options->dynamic_shared,
                                   .carveout = CARVEOUT_DEFAULT, .driver_blocks_per_sm = -1,
                                   .driver_clusters = -1};
    bool known_gpu = choose_gpu(options, build->target, &gpu);
    if (!known_gpu) {
        facts.registers = facts.static_shared = 0;
        config.dynamic_shared = 0;
    }
    struct fit fit = fit_of(&gpu, &facts, &config);
    known_gpu &= fit.modelled_blocks_per_sm >= 0;
    inspector->inspection->on_unknown_gpus += !known_gpu;
    struct attempt attempt = {
        &fit,
        {1, 1, 1},
        {gpu.shared_opt_in - facts.static_shared, .required_block = build->required_block}};
    struct launch_case launch = launch_case_of(&fit, MANY_BLOCKS);
    launch.occupancy_is_a_guess = !known_gpu || build->kind != CODE_CUBIN;
    struct finding finding;
    FOR_EACH_RULE (rule) {
        if (RULE_FINDS(&defaults, rule, attempt, &attempt, &finding)) {
            add_finding(inspector, finding);
            return false;
        }
    }
    FOR_EACH_RULE (rule) {
        if (!RULE_FINDS(&defaults, rule, launch, &launch, &finding))
            continue;
        if (is_refuted(rule, inspector->kernel.code))
            finding.severity = SEVERITY_NOTE;
        add_finding(inspector, finding);
    }
    return true;
}

static bool analyse(const struct inspector *inspector, const struct kernel_build *build,
                    struct code_result *code, struct text *why)
{
    const struct listed_kernel *kernel = inspector->kernel.listed;
    const struct inspection_options *options = &inspector->inspection->options;
    /* It could get only notes, and a library has thousands. */
    const char *owner = options->kernel ? NULL : owner_of(kernel->symbol, options->path);
    if (owner) {
        text_addf(why, "it belongs to %s; name it with --kernel", owner);
        return false;
    }
    if (!kernel->module) {
        text_add(why, NO_PTX);
        return false;
    }
    struct code_launch launch = {inspector->block, .arguments = options->arguments,
                                 .gpu = options->gpu ? gpu_version(options->gpu)
                                                     : build->target.version};
    return check_code(code, kernel->module,
                      module_function(kernel->module, span_of(kernel->symbol)), &launch, why);
}

static void inspect_kernel(struct inspector inspector, const struct kernel_build *build)
{
    struct inspection *inspection = inspector.inspection;
    struct code_result code = {0};
    char reason[256];
    struct text why = TEXT_IN(reason);
    if (inspection->options.has_block) {
        inspector.block = block_for(build, inspector.block);
        if (analyse(&inspector, build, &code, &why))
            inspector.kernel.code = &code;
        else
            inspector.kernel.not_analysed = reason;
        inspection->analysed += inspector.kernel.code != NULL;
        inspection->without_traffic += inspector.kernel.code && !code.has_traffic;
        if (check_launch(&inspector, build))
            for (int i = 0; i < code.findings.count; i++)
                add_finding(&inspector, code.findings.items[i]);
    }
    inspection->options.write_row(inspection, &inspector.kernel);
    code_result_free(&code);
}

/* "gather" names ns::gather<float>, as do its symbol, its whole name and a glob of either. */
static bool is_named(const char *wanted, const char *symbol, const char *name)
{
    if (!wanted || strcmp(wanted, name) == 0 || fnmatch(wanted, symbol, 0) == 0 ||
        fnmatch(wanted, name, 0) == 0)
        return true;
    size_t end = strcspn(name, "<");
    size_t length = strlen(wanted);
    return length <= end && strncmp(name + end - length, wanted, length) == 0 &&
           (length == end || name[end - length - 1] == ':');
}

/* These hold for a whole unit, so they are said once, of its first kernel. */
static void check_build(const struct inspector *inspector, const struct build *build)
{
    struct build_case code = {build, wanted_version(inspector->inspection), false};
    struct finding finding;
    FOR_EACH_RULE (rule)
        if (RULE_FINDS(&defaults, rule, build, &code, &finding))
            add_finding(inspector, finding);
}

static void inspect_unit(struct inspection *inspection, const struct unit *unit,
                         const struct listing *listing)
{
    int first_finding = inspection->findings.count;
    int build_findings = 0;
    uint64_t listed_before = inspection->listed;
    for (int i = 0; i < listing->kernels.count; i++) {
        const struct listed_kernel *kernel = &listing->kernels.items[i];
        const struct kernel_build *build = best_build(kernel, wanted_version(inspection));
        struct text name = {0};
        name_demangle(&name, kernel->symbol);
        struct inspector inspector = {
            inspection, {kernel, name.data ? name.data : ""}, inspection->options.block};
        bool named = !kernel->linked &&
                     is_named(inspection->options.kernel, kernel->symbol, inspector.kernel.name);
        inspection->named += named;
        if (named && build && inspection->listed == listed_before) {
            check_build(&inspector, &unit->build);
            build_findings = inspection->findings.count - first_finding;
        }
        if (named && build) {
            inspect_kernel(inspector, build);
            inspection->listed++;
            if (inspection->options.show_progress)
                inspection->options.show_progress(inspection);
        }
        text_free(&name);
    }
    for (int i = 0; i < build_findings; i++)
        inspection->findings.items[first_finding + i].count = inspection->listed - listed_before;
}

/* `parts` has a listing for each unit, which is empty unless the unit is relocatable. */
static bool inspect_loaded_unit(struct inspection *inspection, const struct binary *binary,
                                const struct unit *unit, struct listing *parts, struct text *why)
{
    struct listing listing;
    bool fine = listing_read(&listing, binary, unit, wanted_version(inspection), why);
    for (int i = 0; parts && i < binary->units.count; i++)
        listing_link(&listing, &parts[i]);
    if (fine)
        inspect_unit(inspection, unit, &listing);
    listing_free(&listing);
    return fine;
}

bool inspection_run(struct inspection *inspection, const struct binary *binary, struct text *why)
{
    const struct unit *units = binary->units.items;
    struct listing *parts = NULL;
    bool fine = true;
    for (int i = 0; fine && i < binary->units.count; i++) {
        if (!units[i].relocatable)
            continue;
        parts = parts ? parts : ZEROED(struct listing, binary->units.count);
        fine = listing_read(&parts[i], binary, &units[i], wanted_version(inspection), why);
    }
    inspection->units = binary->units.count;
    for (int i = 0; fine && i < binary->units.count; inspection->units_done = ++i)
        fine =
            units[i].relocatable || inspect_loaded_unit(inspection, binary, &units[i], parts, why);
    for (int i = 0; parts && i < binary->units.count; i++) {
        inspection->units_done = i;
        if (fine)
            inspect_unit(inspection, &units[i], &parts[i]);
        listing_free(&parts[i]);
    }
    free(parts);
    return fine;
}

void inspection_free(struct inspection *inspection)
{
    finding_list_free(&inspection->findings);
    text_free(&inspection->rows);
}
