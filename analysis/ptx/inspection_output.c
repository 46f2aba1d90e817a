#include <inttypes.h>

#include "analysis/ptx/inspection.h"
#include "analysis/report/escape.h"
#include "analysis/report/json.h"
#include "analysis/report/names.h"
#include "analysis/report/report.h"

static void add_json_build(struct text *out, const struct kernel_build *build)
{
    json_open_object(out, NULL);
    json_put_string(out, "arch", target_word(build->target).s);
    json_put_string(out, "kind", build->kind == CODE_PTX ? "ptx" : "cubin");
    if (build->kind == CODE_CUBIN) {
        json_put_int(out, "registers", build->facts.registers);
        json_put_int(out, "static_shared_bytes", build->facts.static_shared);
        json_put_int(out, "local_bytes", build->facts.local_bytes);
    }
    if (build->facts.max_threads)
        json_put_int(out, "max_threads", build->facts.max_threads);
    json_close_object(out);
}

static void add_json_row(struct text *out, const struct inspected_kernel *kernel)
{
    json_open_object(out, NULL);
    json_put_string(out, "name", kernel->name);
    json_put_string(out, "symbol", kernel->listed->symbol);
    json_open_array(out, "builds");
    for (int i = 0; i < kernel->listed->builds.count; i++)
        add_json_build(out, &kernel->listed->builds.items[i]);
    json_close_array(out);
    if (kernel->not_analysed)
        json_put_string(out, "not_analysed", kernel->not_analysed);
    if (kernel->divergence) {
        json_open_object(out, "branches");
        for (enum branch_class class = 0; class < BRANCH_CLASSES; class ++)
            json_put_int(out, branch_class_name(class), kernel->divergence->branches[class]);
        json_close_object(out);
    }
    json_close_object(out);
}

static void add_text_build(struct text *out, const struct kernel_build *build)
{
    const struct kernel_facts *facts = &build->facts;
    text_addf(out, "  %-9s", target_word(build->target).s);
    if (build->kind == CODE_PTX)
        text_add(out, "PTX");
    else
        text_addf(out, "%d registers, %d bytes shared, %d bytes local", facts->registers,
                  facts->static_shared, facts->local_bytes);
    if (facts->max_threads)
        text_addf(out, ", at most %d threads", facts->max_threads);
    text_add(out, "\n");
}

static void add_text_branches(struct text *out, const struct divergence *divergence)
{
    const char *separator = "";
    text_add(out, "  branches ");
    for (enum branch_class class = 0; class < BRANCH_CLASSES; class ++) {
        if (!divergence->branches[class])
            continue;
        text_addf(out, "%s%d %s", separator, divergence->branches[class], branch_class_name(class));
        separator = ", ";
    }
    text_add(out, *separator ? "\n" : "none\n");
}

static void add_text_row(struct text *out, const struct inspected_kernel *kernel)
{
    name_add_short(out, kernel->name);
    text_add(out, "\n");
    for (int i = 0; i < kernel->listed->builds.count; i++)
        add_text_build(out, &kernel->listed->builds.items[i]);
    if (kernel->divergence)
        add_text_branches(out, kernel->divergence);
    if (kernel->not_analysed)
        text_addf(out, "  branches not analysed: %s\n", kernel->not_analysed);
}

void inspection_add_row(struct inspection *inspection, const struct inspected_kernel *kernel)
{
    (inspection->options.json ? add_json_row : add_text_row)(&inspection->rows, kernel);
}

static void add_json_branch(struct text *out, const struct branch_verdict *about)
{
    if (about->line) {
        json_put_string(out, "file", about->file);
        json_put_int(out, "line", about->line);
    }
    if (!about->split_warps)
        return;
    json_put_int(out, "warps", about->warps);
    json_put_int(out, "split_warps", about->split_warps);
    json_put_int(out, "active_lanes", about->active_lanes);
    json_put_decimal(out, "idle_share", about->idle_share, 3);
    if (about->cure.x)
        json_put_dim(out, "cure", about->cure);
}

static void add_json_finding(struct text *out, const struct inspection_options *options,
                             const struct inspected_finding *finding)
{
    json_open_object(out, NULL);
    json_add_verdict(out, &finding->about.verdict, finding->count);
    json_put_string(out, "kernel", finding->name);
    json_put_string(out, "symbol", finding->symbol);
    if (options->has_block)
        json_put_dim(out, "block", options->block);
    add_json_branch(out, &finding->about);
    json_close_object(out);
}

static void add_text_finding(struct text *out, const struct inspection_options *options,
                             const struct inspected_finding *finding)
{
    const struct verdict *verdict = &finding->about.verdict;
    text_addf(out, "warplint: %s: %s: ", severity_name(verdict->severity),
              rule_info(verdict->rule)->name);
    name_add_short(out, finding->name);
    if (finding->count > 1)
        text_addf(out, " and %" PRIu64 " more", finding->count - 1);
    else if (options->has_block)
        text_addf(out, " with a block of %s", dim_word(options->block).s);
    text_add(out, "\n  ");
    escape_terminal(out, verdict->facts);
    text_addf(out, "\n  cost: %s\n  fix: %s\n", verdict->cost, verdict->fix);
}

/* Gravest first. `counts` gets the number of each severity. */
static void add_findings(struct text *out, const struct inspection *inspection, uint64_t counts[])
{
    const struct inspection_options *options = &inspection->options;
    for (enum severity severity = SEVERITY_ERROR; severity > SEVERITY_NONE; severity--) {
        for (int i = 0; i < inspection->findings.count; i++) {
            const struct inspected_finding *finding = &inspection->findings.items[i];
            if (finding->about.verdict.severity != severity)
                continue;
            (options->json ? add_json_finding : add_text_finding)(out, options, finding);
            counts[severity]++;
        }
    }
}

static void add_rows(struct text *out, const struct inspection *inspection)
{
    if (inspection->rows.length)
        text_add_bytes(out, inspection->rows.data, inspection->rows.length);
    out->cut |= inspection->rows.cut;
}

static void write_json(struct text *out, const struct inspection *inspection)
{
    uint64_t counts[SEVERITY_ERROR + 1] = {0};
    json_open_object(out, NULL);
    json_put_string(out, "file", inspection->options.path);
    json_put_count(out, "analysed", inspection->analysed);
    json_put_count(out, "not_analysed", inspection->listed - inspection->analysed);
    json_open_array(out, "findings");
    add_findings(out, inspection, counts);
    json_close_array(out);
    json_open_array(out, "kernels");
    add_rows(out, inspection);
    text_add(out, "]}\n");
}

static void write_text(struct text *out, const struct inspection *inspection)
{
    uint64_t counts[SEVERITY_ERROR + 1] = {0};
    add_rows(out, inspection);
    text_add(out, "\n");
    add_findings(out, inspection, counts);
    text_addf(out, "warplint: %s: %s, %s, %s\n",
              word_count(inspection->listed, "kernel", "kernels").s,
              word_count(counts[SEVERITY_ERROR], "error", "errors").s,
              word_count(counts[SEVERITY_WARNING], "warning", "warnings").s,
              word_count(counts[SEVERITY_NOTE], "note", "notes").s);
    if (!inspection->options.has_block)
        text_add(out, "  not checked: launches and branches, which need --block\n");
    else if (inspection->analysed < inspection->listed)
        text_addf(out, "  not checked: the branches of %s\n",
                  word_count(inspection->listed - inspection->analysed, "kernel", "kernels").s);
}

void inspection_write(struct text *out, const struct inspection *inspection)
{
    (inspection->options.json ? write_json : write_text)(out, inspection);
}
