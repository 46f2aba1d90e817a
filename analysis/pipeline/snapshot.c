#include "analysis/pipeline/snapshot.h"

#include <stdlib.h>

#include "analysis/pipeline/busy_time.h"
#include "analysis/pipeline/call_sites.h"
#include "analysis/pipeline/idle_time.h"
#include "analysis/pipeline/launches.h"
#include "analysis/pipeline/pipeline.h"
#include "analysis/pipeline/span.h"
#include "analysis/run/kernels/grid_groups.h"
#include "analysis/run/ranks/counting.h"

/* Something that the snapshot has its own copy of. */
struct piece {
    struct piece *next;
    max_align_t bytes[];
};

static void *copy_bytes(struct snapshot *snapshot, const void *original, size_t size)
{
    struct piece *piece = malloc(sizeof(*piece) + size);
    snapshot->is_flawed |= !piece;
    if (!piece)
        return NULL;
    piece->next = snapshot->pieces;
    snapshot->pieces = piece;
    return memcpy(piece->bytes, original, size);
}

/* Never for a whole kernel, configuration or site, parts of which the host's threads write. */
#define COPY(snapshot, original) copy_bytes(snapshot, original, sizeof(*(original)))

static struct snapshot *begin(const struct linter *linter)
{
    struct snapshot *snapshot = calloc(1, sizeof(*snapshot));
    if (!snapshot)
        return NULL;
    snapshot->linter = *linter;
    snapshot->linter.findings = (struct findings){0};
    memcpy(snapshot->linter.findings.dropped, linter->findings.dropped,
           sizeof(linter->findings.dropped));
    snapshot->linter.recording = NULL;
    snapshot->linter.run.graphs.observer = (struct graph_observer){0};
    snapshot->linter.run.account = (struct account){0};
    snapshot->linter.is_over = true;
    return snapshot;
}

static struct snapshot *unless_flawed(struct snapshot *snapshot)
{
    if (!snapshot->is_flawed)
        return snapshot;
    snapshot_free(snapshot);
    return NULL;
}

void snapshot_free(struct snapshot *snapshot)
{
    findings_free(&snapshot->linter.findings);
    account_free(&snapshot->linter.run.account);
    for (struct piece *next; snapshot->pieces; snapshot->pieces = next) {
        next = snapshot->pieces->next;
        free(snapshot->pieces);
    }
    free(snapshot);
}

static struct table_row *copy_row(struct snapshot *snapshot, const struct table_row *row)
{
    struct table_row *copy = findings_add_copy(&snapshot->linter.findings, row);
    snapshot->is_flawed |= !copy;
    return copy;
}

struct snapshot *snapshot_of_run(const struct linter *linter)
{
    struct snapshot *snapshot = begin(linter);
    if (!snapshot)
        return NULL;
    for (const struct table_row *row = linter->findings.rows; row; row = row->hh.next) {
        struct table_row *copy = copy_row(snapshot, row);
        /* A failed call is a warning if the program ends with it, and this one goes on. */
        if (copy && check_of(copy->finding.rule, AT_failure))
            copy->proposed = SEVERITY_NONE;
    }
    linter_judge(&snapshot->linter, linter->now, true);
    return unless_flawed(snapshot);
}

/* The stacks of launches are the whole run's, and a span takes their proportions. */
static struct grid_group group_in_span(const struct run *run, const struct span_group *row)
{
    const struct grid_group *whole = row->key;
    struct grid_group group = row->own;
    group.key = whole->key;
    group.grid = whole->grid;
    group.blocks = whole->blocks;
    group.uses = whole->uses;
    group.ns = span_group_ns(row, run);
    group.recent_runs = (double)group.runs;
    return group;
}

static void count_group(struct run *run, struct grid_group *group, const uint64_t runs[WAYS_TO_RUN])
{
    struct configuration *configuration = group->configuration;
    struct kernel *kernel = configuration->key.kernel;
    struct gpu_account *gpu = run->account.gpus[kernel->key.gpu->ordinal];
    double ns = group->ns > 0 ? group->ns : 0;
    group->newer = run->groups;
    run->groups = group;
    for (enum how_run how = 0; how < WAYS_TO_RUN; how++) {
        configuration->runs[how] += runs[how];
        kernel->runs[how] += runs[how];
    }
    kernel->estimate.samples += group->timings.count;
    kernel->estimate.launches += group->ns >= 0 ? group->launches : 0;
    kernel->estimate.ns += ns;
    kernel->estimate.graph_ns += group->graph_ns;
    run->gpu_ns += ns + group->graph_ns;
    if (!gpu)
        return;
    gpu->kernel_ns += (uint64_t)ns;
    gpu->graph_ns += (uint64_t)group->graph_ns;
}

static bool ran_in(const struct span *span, const struct configuration *configuration)
{
    for (const struct grid_group *group = configuration->groups; group; group = group->next)
        if (span_group_of(&span->kernels, group))
            return true;
    return false;
}

/* Its native frames tell whose kernel it is, so only the Python line is replaced. */
static const struct site *site_in_span(struct snapshot *snapshot,
                                       const struct configuration *configuration)
{
    const struct span_launch *launch;
    HASH_FIND_PTR(snapshot->linter.span->first_launches, &configuration, launch);
    if (!launch || !launch->site->place.python_file || !configuration->site)
        return configuration->site;
    struct site site = site_with_no_counts(configuration->site);
    site.place.python_file = launch->site->place.python_file;
    site.place.python_line = launch->site->place.python_line;
    return COPY(snapshot, &site);
}

static void add_configuration(struct snapshot *snapshot, struct kernel *kernel,
                              const struct configuration *whole)
{
    struct run *run = &snapshot->linter.run;
    struct configuration narrow = {.key = whole->key,
                                   .fit = whole->fit,
                                   .shared_varies = whole->shared_varies,
                                   .arguments = whole->arguments,
                                   .next = kernel->configurations,
                                   .first_grid = whole->first_grid,
                                   .min_blocks = whole->min_blocks,
                                   .max_blocks = whole->max_blocks};
    struct configuration *configuration = COPY(snapshot, &narrow);
    if (!configuration)
        return;
    configuration->key.kernel = kernel;
    configuration->site = kernel->site = site_in_span(snapshot, whole);
    kernel->configurations = configuration;
    for (const struct grid_group *one = whole->groups; one; one = one->next) {
        const struct span_group *row = span_group_of(&snapshot->linter.span->kernels, one);
        if (!row)
            continue;
        struct grid_group own = group_in_span(run, row);
        own.configuration = configuration;
        struct grid_group *group = COPY(snapshot, &own);
        if (group)
            count_group(run, group, row->runs);
    }
}

static struct kernel *add_kernel(struct snapshot *snapshot, const struct kernel *whole)
{
    struct run *run = &snapshot->linter.run;
    struct kernel narrow = {.key = whole->key,
                            .owner = whole->owner,
                            .image = whole->image,
                            .next = run->kernels,
                            .pace = whole->pace,
                            .on_several_streams = whole->on_several_streams,
                            .role = whole->role};
    struct kernel *kernel = COPY(snapshot, &narrow);
    if (!kernel)
        return NULL;
    run->kernel_count++;
    return run->kernels = kernel;
}

static void narrow_kernels(struct snapshot *snapshot, const struct run *whole)
{
    struct run *run = &snapshot->linter.run;
    run->kernels = NULL;
    run->groups = NULL;
    run->kernel_count = 0;
    run->gpu_ns = 0;
    for (const struct kernel *one = whole->kernels; one; one = one->next) {
        struct kernel *kernel = NULL;
        for (const struct configuration *used = one->configurations; used; used = used->next)
            if (ran_in(snapshot->linter.span, used) &&
                (kernel || (kernel = add_kernel(snapshot, one))))
                add_configuration(snapshot, kernel, used);
    }
}

static void narrow_totals(struct snapshot *snapshot)
{
    const struct span *span = snapshot->linter.span;
    struct run *run = &snapshot->linter.run;
    run->launches -= span->launches;
    run->graph_launches -= span->graph_launches;
    run->graph_kernels -= span->graph_kernels;
    for (enum probe probe = 0; probe < PROBE_COUNT; probe++)
        run->probe_ns[probe] -= span->probe_ns[probe];
    /* These two describe the process, and count nothing. */
    for (enum gap gap = 0; gap < GAP_COUNT; gap++)
        if (gap != GAP_NO_TIMING && gap != GAP_SHARED_GPU)
            run->gaps[gap] = between(span->gaps[gap], run->gaps[gap]);
    /* Its share of the launches is the whole run's, which may have nothing to do with the span. */
    run->busy.tensor_loop = (struct tensor_loop){0};
    run->account = run_account_from(run, span->from);
}

/* The rules have counted the span's waits at its own copies of the sites. */
static void narrow_sites(struct linter *linter)
{
    linter->newest_stats = linter->span->newest_stats;
    for (struct span_site *site = linter->span->sites; site; site = site->hh.next)
        site->copy.claims[CLAIM_WAIT] = site->key ? site->key->claims[CLAIM_WAIT] : NULL;
}

static bool is_judged_afresh(const struct rule *rule)
{
    return check_of(rule, AT_launch) || check_of(rule, AT_site) || check_of(rule, AT_idle) ||
           check_of(rule, AT_roles) || check_of(rule, AT_busy);
}

static bool ran_from(const struct run *run, const void *image)
{
    const struct kernel *kernel = run->kernels;
    while (kernel && kernel->image != image)
        kernel = kernel->next;
    return kernel;
}

/* Errors, and what is judged over the whole process, belong to each span that added to them. */
static void add_other_findings(struct snapshot *snapshot, const struct findings *whole)
{
    for (const struct table_row *row = whole->rows; row; row = row->hh.next) {
        const struct finding *finding = &row->finding;
        struct span_start start = span_start_of(snapshot->linter.span, row);
        bool has_grown = finding->count > start.count;
        bool belongs = check_of(finding->rule, AT_build)
                           ? ran_from(&snapshot->linter.run, row->key.about)
                           : has_grown || finding->severity > start.severity;
        struct table_row *copy =
            belongs && !is_judged_afresh(finding->rule) ? copy_row(snapshot, row) : NULL;
        if (!copy || !start.count)
            continue;
        copy->finding.count -= has_grown ? start.count : 0;
        copy->finding.gain = (struct gain){0};
    }
}

struct snapshot *snapshot_of_span(const struct linter *linter)
{
    struct snapshot *snapshot =
        linter->span && !span_is_flawed(linter->span) ? begin(linter) : NULL;
    if (!snapshot)
        return NULL;
    span_kernels_refresh(&linter->span->kernels);
    narrow_totals(snapshot);
    narrow_kernels(snapshot, &linter->run);
    communication_refresh(&snapshot->linter.run);
    narrow_sites(&snapshot->linter);
    add_other_findings(snapshot, &linter->findings);
    snapshot->linter.last_checked = NULL;
    linter_seat_judge(&snapshot->linter);
    judge_launches(&snapshot->linter);
    judge_call_sites(&snapshot->linter);
    judge_idle_time(&snapshot->linter);
    judge_busy_time(&snapshot->linter, true);
    return unless_flawed(snapshot);
}
