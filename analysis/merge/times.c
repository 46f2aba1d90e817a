#include "analysis/merge/times.h"

#include <string.h>

#include "analysis/report/fields.h"

enum {
    /* A process with less than this part of the mean's work only launches or feeds the others. */
    BYSTANDER_PART = 10,
    BINS_JOINED = 8,
    /* Ranges may be named after their rank, and there may be thousands of those. */
    MOST_RANGES = 256,
};

static json_t *time_of(const json_t *process)
{
    return json_object_get(process, NAME(time));
}

/* A rank that is starved has little busy time too, but it launches as much as the others. */
json_t *times_workers(const json_t *report)
{
    const json_t *processes = json_object_get(report, NAME(processes));
    double count = 0;
    double busy_ns = 0;
    double launches = 0;
    size_t i;
    json_t *process;
    json_array_foreach (processes, i, process) {
        if (!member_known(process, NAME(time)))
            continue;
        count++;
        busy_ns += member_real(time_of(process), NAME(busy_ns));
        launches += member_real(process, NAME(launches));
    }
    json_t *workers = json_array();
    json_array_foreach (processes, i, process)
        if (member_known(process, NAME(time)) &&
            (member_real(time_of(process), NAME(busy_ns)) * BYSTANDER_PART * count >= busy_ns ||
             member_real(process, NAME(launches)) * BYSTANDER_PART * count > launches))
            json_array_append(workers, process);
    return workers;
}

static void add_members(json_t *sums, const json_t *row, const char *const *keys)
{
    for (; *keys; keys++)
        add_count(sums, *keys, member_count(row, *keys));
}

static void divide_members(json_t *sums, const char *const *keys, size_t count)
{
    for (; *keys && count; keys++)
        set_int(sums, *keys, member_int(sums, *keys) / (int64_t)count);
}

/* Taken as the rest, so that rounding cannot keep the two from adding up. */
static void set_idle(json_t *row)
{
    set_int(row, "idle_ns",
            (int64_t)between(member_count(row, NAME(busy_ns)), member_count(row, NAME(wall_ns))));
}

/* The mean of the rows of `list` with each name. A process that lacks a name counts as 0. */
static json_t *mean_by_name(const json_t *workers, const char *list, const char *const *keys)
{
    json_t *named = json_object();
    json_t *means = json_array();
    size_t i;
    json_t *row;
    for (size_t worker = 0; worker < json_array_size(workers); worker++) {
        const json_t *rows = json_object_get(time_of(json_array_get(workers, worker)), list);
        json_array_foreach (rows, i, row) {
            const char *name = member_string(row, NAME(name));
            if (!json_object_get(named, name)) {
                json_object_set_new(named, name, json_pack("{ss}", "name", name));
                json_array_append(means, json_object_get(named, name));
            }
            add_members(json_object_get(named, name), row, keys);
        }
    }
    json_array_foreach (means, i, row)
        divide_members(row, keys, json_array_size(workers));
    json_decref(named);
    return means;
}

/* Over the workers whose accounts have the first of `keys`. */
static void set_means(json_t *time, const json_t *workers, const char *const *keys)
{
    size_t count = 0;
    size_t i;
    json_t *worker;
    json_array_foreach (workers, i, worker) {
        if (!member_known(time_of(worker), *keys))
            continue;
        add_members(time, time_of(worker), keys);
        count++;
    }
    divide_members(time, keys, count);
}

static int longest_first(const json_t *a, const json_t *b)
{
    int order = ORDER(member_int(b, NAME(wall_ns)), member_int(a, NAME(wall_ns)));
    return order ? order : strcmp(member_string(a, NAME(name)), member_string(b, NAME(name)));
}

static const char *const wall_keys[] = {"wall_ns", "busy_ns", NULL};

static json_t *mean_ranges(const json_t *workers)
{
    json_t *ranges = mean_by_name(workers, "ranges", wall_keys);
    array_sort(ranges, longest_first);
    while (json_array_size(ranges) > MOST_RANGES)
        json_array_remove(ranges, json_array_size(ranges) - 1);
    for (size_t i = 0; i < json_array_size(ranges); i++)
        set_idle(json_array_get(ranges, i));
    return ranges;
}

/* A worker that lacks it has hidden nothing. */
static void set_hidden(json_t *time, const json_t *workers)
{
    uint64_t ns = 0;
    for (size_t i = 0; i < json_array_size(workers); i++)
        ns += member_count(time_of(json_array_get(workers, i)), NAME(hidden_ns)) /
              json_array_size(workers);
    if (ns)
        add_count(time, NAME(hidden_ns), ns);
}

static json_t *mean_of(const json_t *workers)
{
    static const char *const step_keys[] = {"step_ns", "step_busy_ns", "steps", NULL};
    static const char *const spread_keys[] = {"step_median_ns", "step_p99_ns", NULL};
    static const char *const part_keys[] = {"ns", NULL};
    json_t *time = json_object();
    set_means(time, workers, wall_keys);
    set_idle(time);
    json_object_set_new(time, "busy", mean_by_name(workers, "busy", part_keys));
    json_object_set_new(time, "idle", mean_by_name(workers, "idle", part_keys));
    set_means(time, workers, step_keys);
    set_means(time, workers, spread_keys);
    set_means(time, workers, (const char *const[]){NAME(peak_ns), NULL});
    set_hidden(time, workers);
    json_object_set_new(
        time, NAME(phases),
        mean_by_name(workers, NAME(phases), (const char *const[]){NAME(ns), NAME(busy_ns), NULL}));
    json_object_set_new(time, "host_causes", mean_by_name(workers, "host_causes", part_keys));
    if (json_array_size(workers) == 1)
        json_object_set(time, "gpus",
                        json_object_get(time_of(json_array_get(workers, 0)), NAME(gpus)));
    json_object_set_new(time, "ranges", mean_ranges(workers));
    return time;
}

void times_merge(json_t *report)
{
    json_t *workers = times_workers(report);
    if (json_array_size(workers))
        json_object_set_new(report, "time", mean_of(workers));
    json_decref(workers);
}

static double computing_share(const json_t *row)
{
    struct totals totals = totals_in(json_object_get(row, NAME(gpu)));
    return share_of(computing_ns(&totals), steady_ns(&totals));
}

static int least_busy_first(const json_t *a, const json_t *b)
{
    int order = ORDER(json_is_true(json_object_get(b, "is_worker")),
                      json_is_true(json_object_get(a, "is_worker")));
    return order ? order : ORDER(computing_share(a), computing_share(b));
}

static void add_gpus(json_t *rows, json_t *process, bool is_worker)
{
    const json_t *gpus = json_object_get(time_of(process), NAME(gpus));
    /* A saved report of a huge job keeps only each process's mean. */
    size_t count =
        json_array_size(gpus) ? json_array_size(gpus) : member_known(process, NAME(time));
    for (size_t i = 0; i < count; i++)
        json_array_append_new(
            rows, json_pack("{sO sO sb}", "process", process, "gpu",
                            json_array_size(gpus) ? json_array_get(gpus, i) : time_of(process),
                            "is_worker", is_worker));
}

json_t *times_by_gpu(const json_t *report)
{
    json_t *workers = times_workers(report);
    json_t *rows = json_array();
    size_t next_worker = 0;
    size_t i;
    json_t *process;
    json_array_foreach (json_object_get(report, NAME(processes)), i, process) {
        bool is_worker = process == json_array_get(workers, next_worker);
        next_worker += is_worker;
        add_gpus(rows, process, is_worker);
    }
    json_decref(workers);
    array_sort(rows, least_busy_first);
    return rows;
}

static json_t *joined_bins(const json_t *bins)
{
    static const char *const keys[] = {"busy_ns", "idle_ns", NULL};
    json_t *joined = json_array();
    for (size_t i = 0; i < json_array_size(bins); i++) {
        if (i % BINS_JOINED == 0)
            json_array_append_new(joined, json_object());
        add_members(json_array_get(joined, i / BINS_JOINED), json_array_get(bins, i), keys);
    }
    return joined;
}

/* A process's only GPU has the same parts as the process, which need not be held twice. */
static json_t *coarse_copy(json_t *gpu, const json_t *time)
{
    static const char *const parts[] = {"busy", "idle"};
    json_t *copy = json_copy(gpu);
    if (json_array_size(json_object_get(gpu, NAME(bins))) > BINS / BINS_JOINED)
        json_object_set_new(copy, "bins", joined_bins(json_object_get(gpu, NAME(bins))));
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (json_equal(json_object_get(gpu, parts[i]), json_object_get(time, parts[i])))
            json_object_set(copy, parts[i], json_object_get(time, parts[i]));
    return copy;
}

void times_coarsen(json_t *process)
{
    const json_t *gpus = json_object_get(time_of(process), NAME(gpus));
    if (!json_array_size(gpus))
        return;
    /* The parser shares what lies this deep between reports. */
    json_t *time = json_copy(time_of(process));
    json_t *coarse = json_array();
    for (size_t i = 0; i < json_array_size(gpus); i++)
        json_array_append_new(coarse, coarse_copy(json_array_get(gpus, i), time));
    json_object_set_new(time, "gpus", coarse);
    json_object_set_new(process, "time", time);
}

void times_drop_details(json_t *process)
{
    if (!member_known(time_of(process), NAME(windows)) &&
        !member_known(time_of(process), NAME(periods)))
        return;
    json_t *time = json_copy(time_of(process));
    json_t *ranges = json_array();
    size_t i;
    json_t *range;
    json_array_foreach (json_object_get(time, NAME(ranges)), i, range) {
        json_array_append_new(ranges, json_copy(range));
        json_object_del(json_array_get(ranges, i), "visits");
    }
    json_object_set_new(time, "ranges", ranges);
    json_object_del(time, "windows");
    json_object_del(time, NAME(periods));
    json_object_set_new(process, "time", time);
}

static uint64_t part_ns(const json_t *time, const char *list, const struct time_name *name)
{
    size_t i;
    json_t *part;
    json_array_foreach (json_object_get(time, list), i, part)
        if (strcmp(member_string(part, NAME(name)), name->name) == 0)
            return member_count(part, NAME(ns));
    return 0;
}

struct totals totals_in(const json_t *time)
{
    struct totals totals = {member_count(time, NAME(wall_ns)), member_count(time, NAME(busy_ns)),
                            .set_up_copies_ns = member_count(time, NAME(set_up_copies_ns)),
                            .hidden_ns = member_count(time, NAME(hidden_ns))};
    for (int kind = 0; kind < BUSY_KIND_COUNT; kind++)
        totals.busy[kind] = part_ns(time, "busy", busy_kind_name(kind));
    for (int cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        totals.idle[cause] = part_ns(time, "idle", idle_cause_name(cause));
    return totals;
}

struct step step_in(const json_t *time)
{
    return (struct step){member_count(time, NAME(steps)), member_count(time, NAME(step_ns)),
                         member_count(time, NAME(step_busy_ns)),
                         member_count(time, NAME(step_median_ns)),
                         member_count(time, NAME(step_p99_ns))};
}

void host_causes_in(const json_t *time, uint64_t host_ns[HOST_CAUSE_COUNT])
{
    for (int cause = 0; cause < HOST_CAUSE_COUNT; cause++)
        host_ns[cause] = part_ns(time, NAME(host_causes), host_cause_name(cause));
}

struct counters counters_in(const json_t *gpu)
{
    const json_t *all = json_object_get(gpu, NAME(counters));
    return (struct counters){member_count(all, NAME(covered_ns)),
                             {[COUNTER_SMS_BUSY] = member_fraction(all, NAME(sms_busy)),
                              [COUNTER_OCCUPANCY] = member_fraction(all, NAME(occupancy)),
                              [COUNTER_TENSOR_CORES] = member_fraction(all, NAME(tensor_cores)),
                              [COUNTER_DRAM] = member_fraction(all, NAME(dram))}};
}

uint64_t steady_ns_in(const json_t *time)
{
    struct totals totals = totals_in(time);
    return steady_ns(&totals);
}

uint64_t kernel_time_ns(const json_t *kernel)
{
    return member_count(kernel, NAME(gpu_ns)) + member_count(kernel, NAME(graph_gpu_ns));
}

bool kernel_is_timed(const json_t *kernel)
{
    return member_known(kernel, NAME(gpu_ns)) || member_known(kernel, NAME(graph_gpu_ns));
}
