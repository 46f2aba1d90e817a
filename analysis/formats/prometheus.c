/*
 * For the node exporter's textfile collector. Every metric is a gauge, because the next run's file
 * replaces this one's. Labels come from warplint's own lists, but for the names of the top kernels.
 */
#include <string.h>

#include "analysis/formats/formats.h"
#include "analysis/merge/load.h"
#include "analysis/merge/losses.h"
#include "analysis/merge/times.h"
#include "analysis/report/fields.h"

enum {
    MOST_KERNELS = 50
};

#define SECONDS 1e-9

struct metric {
    const char *name, *field;
    double scale;
    const char *help;
};

static void declare(struct text *out, const struct metric *metric)
{
    text_addf(out, "# HELP warplint_%s %s\n# TYPE warplint_%s gauge\n", metric->name, metric->help,
              metric->name);
}

static void sample(struct text *out, const struct metric *metric, const char *labels, double value)
{
    json_t *number = json_real(value * metric->scale);
    text_addf(out, "warplint_%s%s%s%s ", metric->name, *labels ? "{" : "", labels,
              *labels ? "}" : "");
    if (metric->scale == 1 && value < 1e18 && value >= 0 && value == (double)(uint64_t)value)
        text_add(out, word_decimal(value, 0).s);
    else
        value_write(out, number);
    text_add(out, "\n");
    json_decref(number);
}

static void add_label(struct text *labels, const char *name, const char *value)
{
    text_addf(labels, "%s%s=\"", labels->length ? "," : "", name);
    for (; *value; value++)
        text_addf(labels, "%s%c", *value == '"' || *value == '\\' ? "\\" : "", *value);
    text_add(labels, "\"");
}

/* `series` has a row for each set of labels. */
static void write_series(struct text *out, const struct metric *metrics, json_t *series)
{
    for (const struct metric *metric = metrics; metric->name; metric++) {
        declare(out, metric);
        const char *labels;
        json_t *row;
        json_object_foreach (series, labels, row)
            if (member_known(row, metric->field))
                sample(out, metric, labels, member_real(row, metric->field));
    }
    json_decref(series);
}

static json_t *row_for(json_t *series, struct text *labels)
{
    if (!json_object_get(series, or_exit(labels->data)))
        json_object_set_new_nocheck(series, labels->data, json_object());
    json_t *row = json_object_get(series, labels->data);
    text_free(labels);
    return row;
}

static json_t *totals(const json_t *report)
{
    json_t *row = json_copy((json_t *)report);
    set_int(row, "files", (int64_t)json_array_size(json_object_get(report, NAME(unreadable))));
    set_int(row, "blind", merged_blindness(report) || merged_has_losses(report, SEVERITY_WARNING));
    set_int(row, "all", 0);
    set_int(row, "incomplete", 0);
    set_int(row, "odd", 0);
    size_t i;
    json_t *process;
    json_array_foreach (json_object_get(report, NAME(processes)), i, process) {
        add_count(row, "all", 1);
        add_count(row, "incomplete", !json_is_true(json_object_get(process, NAME(complete))));
        add_count(row, "odd", json_array_size(json_object_get(process, NAME(differences))) > 0);
    }
    return json_pack("{so}", "", row);
}

static json_t *account(const json_t *report)
{
    return json_pack("{sO*}", "", json_object_get(report, NAME(time)));
}

/* A report without an account has no samples, since 0 would read as an idle GPU. */
static json_t *parts(const json_t *report, const char *label, const uint64_t *ns, int count,
                     const struct time_name *(*name_of)(int))
{
    json_t *series = json_object();
    for (int i = 0; i < count && member_known(report, NAME(time)); i++) {
        struct text labels = {0};
        add_label(&labels, label, name_of(i)->name);
        add_count(row_for(series, &labels), "ns", ns[i]);
    }
    return series;
}

static json_t *finding_row(json_t *series, const struct rule *rule, enum severity severity)
{
    struct text labels = {0};
    add_label(&labels, "rule", rule ? rule->name : "other");
    add_label(&labels, "severity", severity_name(severity));
    return row_for(series, &labels);
}

static json_t *findings(const json_t *report)
{
    json_t *series = json_object();
    /* A series that is there at 0 lets an alert see the rise. */
    FOR_EACH_RULE (rule)
        for (enum severity severity = SEVERITY_NOTE; severity <= SEVERITY_ERROR; severity++)
            set_int(finding_row(series, rule, severity), "findings", 0);
    size_t i;
    json_t *finding;
    json_array_foreach (json_object_get(report, NAME(findings)), i, finding) {

        json_t *row = finding_row(series, member_rule(finding), member_severity(finding));
        add_count(row, "findings", 1);
        add_count(row, "count", member_count(finding, NAME(count)));
        add_count(row, "time_ns", member_count(finding, NAME(time_ns)));
        add_count(row, "gain_ns", member_count(finding, NAME(gain_ns)));
    }
    return series;
}

static json_t *syncs(const json_t *report)
{

    json_t *series = json_object();
    for (int kind = 0; kind < SYNC_KINDS; kind++) {
        struct text labels = {0};
        add_label(&labels, "kind", sync_kind_name(kind));
        json_object_update(
            row_for(series, &labels),
            json_object_get(json_object_get(report, NAME(syncs)), sync_kind_name(kind)));
    }
    return series;
}

/* Kernels whose short names are the same add up, and the busiest gives the rest of the figures. */
static json_t *kernels(const json_t *report, size_t top)
{
    json_t *series = json_object();
    size_t i;
    json_t *kernel;
    json_array_foreach (json_object_get(report, NAME(kernels)), i, kernel) {
        bool named = i < top && i < MOST_KERNELS;
        struct text labels = {0};
        add_label(&labels, "kernel",
                  named ? short_name_of(member_string(kernel, NAME(name))).s : "(other)");
        json_t *row = row_for(series, &labels);
        if (named && !json_object_size(row)) {
            json_object_set(row, "registers", json_object_get(kernel, NAME(registers)));
            json_object_set(row, "occupancy",
                            json_object_get(kernel_usual_configuration(kernel), NAME(occupancy)));
        }
        add_count(row, "launches", member_count(kernel, NAME(launches)));
        if (member_known(kernel, NAME(gpu_ns)))
            add_count(row, "gpu_ns", member_count(kernel, NAME(gpu_ns)));
        if (member_known(kernel, NAME(graph_gpu_ns)))
            add_count(row, "graph_gpu_ns", member_count(kernel, NAME(graph_gpu_ns)));
    }
    return series;
}

static const struct metric total_metrics[] = {
    {"launches", "launches", 1, "Kernel launches that the driver accepted."},
    {"refused_launches", "refused_launches", 1, "Kernel launches that the driver refused."},
    {"graph_launches", "graph_launches", 1, "Graph launches."},
    {"processes", "all", 1, "Processes that left a report."},
    {"incomplete_processes", "incomplete", 1, "Processes that were killed or are still running."},
    {"differing_processes", "odd", 1, "Ranks that differ from most of their job."},
    {"unreadable_files", "files", 1, "Files that could not be merged."},
    {"blind", "blind", 1, "1 if no launch was seen, or CUDA ran out of warplint's sight."},
    {NULL},
};
static const struct metric account_metrics[] = {
    {"wall_seconds", "wall_ns", SECONDS, "From the first GPU work to the last; a mean."},
    {"step_seconds", "step_ns", SECONDS, "The time of the repeating step."},
    {"step_median_seconds", "step_median_ns", SECONDS,
     "The median of single steps, pauses included."},
    {"peak_seconds", "peak_ns", SECONDS,
     "What cuBLAS's products would take at the peak rates; a mean. Its rate is the MFU."},
    {"step_p99_seconds", "step_p99_ns", SECONDS, "Their 99th percentile."},
    {"step_busy_seconds", "step_busy_ns", SECONDS, "The part of a step for which the GPU is busy."},
    {NULL},
};
static const struct metric busy_metrics[] = {
    {"busy_seconds", "ns", SECONDS, "Time for which a GPU had work; a mean."},
    {NULL},
};
static const struct metric idle_metrics[] = {
    {"idle_seconds", "ns", SECONDS, "Time for which a GPU had no work; a mean."},
    {NULL},
};
static const struct metric host_metrics[] = {
    {"host_idle_seconds", "ns", SECONDS,
     "The idle time in host-code, by what its stacks show; a mean."},
    {NULL},
};
static const struct metric finding_metrics[] = {
    {"findings", "findings", 1, "Distinct findings."},
    {"finding_occurrences", "count", 1, "Launches or calls that findings apply to."},
    {"finding_time_seconds", "time_ns", SECONDS, "Estimated time at stake."},
    {"finding_gain_seconds", "gain_ns", SECONDS, "The wall time that their fixes would give back."},
    {NULL},
};
static const struct metric sync_metrics[] = {
    {"syncs", "count", 1, "Calls in which the host waited for the GPU."},
    {"sync_blocked_seconds", "blocked_ns", SECONDS, "Time for which the host waited."},
    {NULL},
};
static const struct metric kernel_metrics[] = {
    {"kernel_launches", "launches", 1, "Launches of the busiest kernels."},
    {"kernel_gpu_seconds", "gpu_ns", SECONDS, "Their estimated GPU time."},
    {"kernel_graph_gpu_seconds", "graph_gpu_ns", SECONDS, "Their modelled time inside graphs."},
    {"kernel_registers", "registers", 1, "Their registers a thread."},
    {"kernel_occupancy_ratio", "occupancy", 1, "Their occupancy in their usual configuration."},
    {NULL},
};

void format_prometheus(struct screen *screen, json_t *report, size_t top)
{
    struct totals time = totals_in(json_object_get(report, NAME(time)));
    write_series(&screen->out, total_metrics, totals(report));
    write_series(&screen->out, account_metrics, account(report));
    write_series(&screen->out, busy_metrics,
                 parts(report, "kind", time.busy, BUSY_KIND_COUNT, busy_kind_name));
    write_series(&screen->out, idle_metrics,
                 parts(report, "cause", time.idle, IDLE_CAUSE_COUNT, idle_cause_name));
    uint64_t host_ns[HOST_CAUSE_COUNT];
    host_causes_in(json_object_get(report, NAME(time)), host_ns);
    write_series(&screen->out, host_metrics,
                 parts(report, "cause", host_ns, HOST_CAUSE_COUNT, host_cause_name));
    write_series(&screen->out, finding_metrics, findings(report));
    write_series(&screen->out, sync_metrics, syncs(report));
    write_series(&screen->out, kernel_metrics, kernels(report, top));
}
