#include "analysis/diff/kernel_times.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "analysis/merge/load.h"
#include "analysis/merge/times.h"
#include "analysis/report/fields.h"
#include "analysis/run/kernels/owners.h"

/* Launches that have no time are left out, or they would thin out the mean. */
static void add_times(json_t *rows, const char *name, const json_t *from)
{
    if (!json_object_get(rows, name))
        json_object_set_new(rows, name, json_object());
    json_t *row = json_object_get(rows, name);
    if (member_known(from, NAME(gpu_ns))) {
        add_count(row, "gpu_ns", member_count(from, NAME(gpu_ns)));
        add_count(row, "launches", member_count(from, NAME(launches)));
        add_count(row, "samples", member_count(from, NAME(samples)));
    }
    if (member_known(from, NAME(graph_gpu_ns))) {
        add_count(row, "graph_gpu_ns", member_count(from, NAME(graph_gpu_ns)));
        add_count(row, "graph_launches", member_count(from, NAME(graph_launches)));
    }
}

static uint64_t sum_of(const json_t *report, const char *list, const char *key)
{
    uint64_t sum = 0;
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(report, list), i, row)
        sum += member_count(row, key);
    return sum;
}

/* A graph's time is not always split among its kernels. */
static uint64_t total_ns_of(const json_t *report)
{
    return sum_of(report, "kernels", "gpu_ns") +
           longer(sum_of(report, "kernels", "graph_gpu_ns"), sum_of(report, "graphs", "gpu_ns"));
}

static json_t *with_shares(json_t *rows, const json_t *report)
{
    uint64_t total_ns = total_ns_of(report);
    const char *name;
    json_t *row;
    json_object_foreach (rows, name, row)
        json_object_set_new(row, "share", json_real(share_of(kernel_time_ns(row), total_ns)));
    return rows;
}

json_t *kernel_times_of(const json_t *report)
{
    json_t *rows = json_object();
    size_t i;
    json_t *kernel;
    json_array_foreach (json_object_get(report, NAME(kernels)), i, kernel)
        add_times(rows, member_string(kernel, NAME(name)), kernel);
    return with_shares(rows, report);
}

json_t *graph_times_of(const json_t *report)
{
    json_t *rows = json_object();
    size_t i;
    json_t *graph;
    json_array_foreach (json_object_get(report, NAME(graphs)), i, graph) {
        char buffer[96];
        struct text name = TEXT_IN(buffer);
        text_addf(&name, "graph %" PRId64 " of %s", member_int(graph, NAME(id)),
                  word_count(member_count(graph, NAME(kernels)), "kernel", "kernels").s);
        add_times(rows, buffer, graph);
    }
    return with_shares(rows, report);
}

double launch_ns_in(const json_t *row)
{
    bool is_sampled = member_count(row, NAME(gpu_ns)) && member_count(row, NAME(launches));
    double launches = member_real(row, is_sampled ? "launches" : "graph_launches");
    return launches > 0 ? member_real(row, is_sampled ? "gpu_ns" : "graph_gpu_ns") / launches : 0;
}

bool has_times(const json_t *report)
{
    return merged_has_account(report) || total_ns_of(report);
}

static bool is_generated(const json_t *kernel)
{
    const char *launcher = member_string(json_object_get(kernel, NAME(site)), NAME(library));
    return strcmp(member_string(kernel, NAME(owner)), "XLA") == 0 ||
           fnmatch("triton_*", member_string(kernel, NAME(name)), 0) == 0 ||
           is_triton_kernel(member_string(kernel, NAME(symbol)), launcher);
}

json_t *faster_generated_kernels(const json_t *old, const json_t *new)
{
    json_t *olds = kernel_times_of(old);
    json_t *news = kernel_times_of(new);
    json_t *faster = json_object();
    size_t i;
    json_t *kernel;
    json_array_foreach (json_object_get(new, NAME(kernels)), i, kernel) {
        const char *name = member_string(kernel, NAME(name));
        double ns = launch_ns_in(json_object_get(news, name));
        if (is_generated(kernel) && ns > 0 && ns < launch_ns_in(json_object_get(olds, name)))
            json_object_set_new(faster, name, json_true());
    }
    json_decref(olds);
    json_decref(news);
    return faster;
}
