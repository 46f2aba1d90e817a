#include "analysis/ptx/inspection.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "analysis/core/launch_rules.h"
#include "analysis/core/owners.h"
#include "analysis/report/names.h"

/* With no grid to judge, a launch is taken to fill the GPU many times over. */
#define MANY_BLOCKS (UINT64_C(1) << 20)

struct inspector {
    struct inspection *inspection;
    struct inspected_kernel kernel;
};

static void add_finding(const struct inspector *inspector, struct branch_verdict about)
{
    struct inspection *inspection = inspector->inspection;
    const char *symbol = inspector->kernel.listed->symbol;
    const char *name = inspector->kernel.name;
    if (about.verdict.severity == SEVERITY_WARNING && owner_of(symbol, inspection->options.path))
        about.verdict.severity = SEVERITY_NOTE;
    if (about.verdict.severity > inspection->gravest)
        inspection->gravest = about.verdict.severity;
    APPEND(inspection->findings, (struct inspected_finding){copy_of(symbol, strlen(symbol)),
                                                            copy_of(name, strlen(name)), 1, about});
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

/* Returns false if the launch would be refused. */
static bool check_launch(const struct inspector *inspector, const struct kernel_build *build)
{
    const struct inspection_options *options = &inspector->inspection->options;
    struct gpu gpu;
    bool known_gpu = options->gpu || gpu_from_arch(target_word(build->target).s, &gpu);
    /* The limits on a block's shape are the same on all of them. */
    if (!known_gpu)
        gpu_from_arch("sm_70", &gpu);
    struct launch_config config = {options->block, .dynamic_shared = options->dynamic_shared,
                                   .carveout = CARVEOUT_DEFAULT, .driver_blocks_per_sm = -1,
                                   .driver_clusters = -1};
    struct fit fit = fit_of(options->gpu ? options->gpu : &gpu, &build->facts, &config);
    struct kernel_permits permits = {fit.gpu->shared_opt_in - build->facts.static_shared};
    struct branch_verdict about = {0};
    if (launch_check_limits(&fit, (struct dim){1, 1, 1}, &permits, &about.verdict)) {
        add_finding(inspector, about);
        return false;
    }
    bool knows_occupancy = known_gpu && build->kind == CODE_CUBIN;
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        /* That rule only suspects what the branch analysis finds out. */
        bool superseded = rule == RULE_DIVERGENCE_PRONE_SHAPE && inspector->kernel.divergence;
        if ((rule == RULE_LOW_OCCUPANCY && !knows_occupancy) ||
            !launch_check(rule, &fit, MANY_BLOCKS, &about.verdict))
            continue;
        if (superseded && !inspector->kernel.divergence->count)
            about.verdict.severity = SEVERITY_NOTE;
        add_finding(inspector, about);
    }
    return true;
}

static bool analyse(const struct inspector *inspector, struct divergence *divergence,
                    struct text *why)
{
    const struct listed_kernel *kernel = inspector->kernel.listed;
    if (!kernel->module) {
        text_add(why, NO_PTX);
        return false;
    }
    return divergence_of(divergence, kernel->module,
                         module_function(kernel->module, span_of(kernel->symbol)),
                         inspector->inspection->options.block, (struct dim){0}, why);
}

static void inspect_kernel(struct inspector inspector, const struct kernel_build *build)
{
    struct inspection *inspection = inspector.inspection;
    struct divergence divergence = {0};
    char reason[256];
    struct text why = TEXT_IN(reason);
    if (inspection->options.has_block) {
        if (analyse(&inspector, &divergence, &why))
            inspector.kernel.divergence = &divergence;
        else
            inspector.kernel.not_analysed = reason;
        inspection->analysed += inspector.kernel.divergence != NULL;
        if (check_launch(&inspector, build))
            for (int i = 0; i < divergence.count; i++)
                add_finding(&inspector, divergence.verdicts[i]);
    }
    inspection_add_row(inspection, &inspector.kernel);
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
    struct branch_verdict about = {0};
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        if ((rule != RULE_PTX_JIT || !build->bare_ptx) &&
            build_check(rule, build, wanted_version(inspector->inspection), &about.verdict))
            add_finding(inspector, about);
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
        struct inspector inspector = {inspection, {kernel, name.data ? name.data : ""}};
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
    for (int i = 0; fine && i < binary->units.count; i++)
        fine =
            units[i].relocatable || inspect_loaded_unit(inspection, binary, &units[i], parts, why);
    for (int i = 0; parts && i < binary->units.count; i++) {
        if (fine)
            inspect_unit(inspection, &units[i], &parts[i]);
        listing_free(&parts[i]);
    }
    free(parts);
    return fine;
}

void inspection_free(struct inspection *inspection)
{
    for (int i = 0; i < inspection->findings.count; i++) {
        free(inspection->findings.items[i].symbol);
        free(inspection->findings.items[i].name);
    }
    free(inspection->findings.items);
    text_free(&inspection->rows);
}
