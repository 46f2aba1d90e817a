#include "analysis/merge/time_range.h"

#include <inttypes.h>

#include "analysis/merge/times.h"
#include "analysis/report/fields.h"

enum {
    /* The host runs ahead of the GPU, so fewer steps than this give no time for one. */
    FEWEST_STEPS = 3,
    /* An edge that is in doubt by more than this part of the range is worth a word. */
    DOUBTFUL_PART = 4,
};

struct sum {
    struct totals totals;
    uint64_t host_ns[HOST_CAUSE_COUNT];
    uint64_t peak_ns;
    double launches;
    json_t *lines; /* by their words */
};

static uint64_t add_counts(uint64_t *sums, size_t count, const json_t *counts, double factor)
{
    uint64_t added = 0;
    for (size_t i = 0; i < count; i++) {
        json_int_t value = json_integer_value(json_array_get(counts, i));
        uint64_t part = value > 0 ? scaled((uint64_t)value, factor) : 0;
        sums[i] += part;
        added += part;
    }
    return added;
}

static void add_lines(json_t *sums, const json_t *lines, double factor)
{
    struct text key = {0};
    size_t i;
    json_t *line;
    json_array_foreach (lines, i, line) {
        key.length = 0;
        text_addf(&key, "%s %" PRId64 " %s %s", member_string(line, NAME(cause)),
                  member_int(line, NAME(line)), member_string(line, NAME(function)),
                  member_string(line, NAME(file)));
        if (!json_object_get(sums, or_exit(key.data)))
            json_object_set_new(sums, key.data,
                                json_pack("{ss ss sI ss}", "function",
                                          member_known(line, NAME(function))
                                              ? member_string(line, NAME(function))
                                              : "?",
                                          "file", member_string(line, NAME(file)), "line",
                                          (json_int_t)member_count(line, NAME(line)), "cause",
                                          member_string(line, NAME(cause))));
        add_count(json_object_get(sums, key.data), NAME(idle_ns),
                  scaled(member_count(line, NAME(idle_ns)), factor));
    }
    text_free(&key);
}

/* `part` of the period is in the range. The times of several GPUs become their mean. */
static void add_period(struct sum *sum, const json_t *period, double part)
{
    const json_t *idle = json_object_get(period, NAME(idle_by_cause));
    uint64_t busy_ns = member_count(period, NAME(busy_ns));
    uint64_t all_ns =
        busy_ns + add_counts((uint64_t[IDLE_CAUSE_COUNT]){0}, IDLE_CAUSE_COUNT, idle, 1);
    double factor = part * share_of(member_count(period, NAME(ns)), all_ns);
    sum->totals.busy_ns += scaled(busy_ns, factor);
    sum->totals.wall_ns +=
        scaled(busy_ns, factor) + add_counts(sum->totals.idle, IDLE_CAUSE_COUNT, idle, factor);
    add_counts(sum->host_ns, HOST_CAUSE_COUNT, json_object_get(period, NAME(host_by_cause)),
               factor);
    sum->peak_ns += scaled(member_count(period, NAME(peak_ns)), factor);
    sum->launches += part * (double)member_count(period, NAME(launches));
    add_lines(sum->lines, json_object_get(period, NAME(idle_lines)), factor);
}

static void add_periods(struct sum *sum, const json_t *periods, struct time_range *range)
{
    size_t i;
    json_t *period;
    json_array_foreach (periods, i, period) {
        uint64_t from = member_count(period, NAME(epoch_ns));
        uint64_t ns = member_count(period, NAME(ns));
        uint64_t within_ns = between(longer(from, range->since), shorter(from + ns, range->until));
        range->first = range->first ? shorter(range->first, from) : from;
        range->last = longer(range->last, from + ns);
        if (within_ns)
            add_period(sum, period, share_of(within_ns, ns));
        if (within_ns && within_ns < ns)
            range->longest_cut_ns = longer(range->longest_cut_ns, ns);
    }
}

static json_t *parts_of(const uint64_t *ns, int count, const struct time_name *(*name_of)(int))
{
    json_t *parts = json_array();
    for (int i = 0; i < count; i++) {
        json_array_append_new(parts, json_pack("{ss}", "name", name_of(i)->name));
        add_count(json_array_get(parts, (size_t)i), NAME(ns), ns[i]);
    }
    return parts;
}

/* Periods do not say with what the GPU was busy, so that is divided as in the whole run. */
static void divide_busy(struct totals *part, const struct totals *whole)
{
    part->busy[BUSY_OTHER] = part->busy_ns;
    for (int kind = 0; kind < BUSY_OTHER; kind++) {
        part->busy[kind] =
            shorter(scaled(part->busy_ns, share_of(whole->busy[kind], whole->busy_ns)),
                    part->busy[BUSY_OTHER]);
        part->busy[BUSY_OTHER] -= part->busy[kind];
    }
}

/* Unlike the run's usual step, this one includes its share of any pause. */
static void set_step(json_t *within, const struct sum *sum, double step_launches)
{
    double steps = step_launches >= 1 ? sum->launches / step_launches : 0;
    if (steps < FEWEST_STEPS)
        return;
    add_count(within, NAME(steps), scaled(1, steps + 0.5));
    add_count(within, NAME(step_ns), scaled(sum->totals.wall_ns, 1 / steps));
    add_count(within, NAME(step_busy_ns), scaled(sum->totals.busy_ns, 1 / steps));
}

static int most_idle_first(const json_t *a, const json_t *b)
{
    return ORDER(member_count(b, NAME(idle_ns)), member_count(a, NAME(idle_ns)));
}

json_t *time_within(const json_t *time, struct time_range *range)
{
    struct sum sum = {.lines = json_object()};
    struct totals whole = totals_in(time);
    add_periods(&sum, json_object_get(time, NAME(periods)), range);
    divide_busy(&sum.totals, &whole);
    json_t *within =
        !sum.totals.wall_ns
            ? NULL
            : json_pack("{so so so so}", "busy",
                        parts_of(sum.totals.busy, BUSY_KIND_COUNT, busy_kind_name), "idle",
                        parts_of(sum.totals.idle, IDLE_CAUSE_COUNT, idle_cause_name), "host_causes",
                        parts_of(sum.host_ns, HOST_CAUSE_COUNT, host_cause_name), "idle_lines",
                        values_sorted(sum.lines, most_idle_first));
    json_decref(sum.lines);
    if (!within)
        return NULL;
    add_count(within, NAME(wall_ns), sum.totals.wall_ns);
    add_count(within, NAME(busy_ns), sum.totals.busy_ns);
    add_count(within, NAME(idle_ns), sum.totals.wall_ns - sum.totals.busy_ns);
    add_count(within, NAME(launches), scaled(1, sum.launches + 0.5));
    if (sum.peak_ns)
        add_count(within, NAME(peak_ns), sum.peak_ns);
    set_step(within, &sum, member_real(time, NAME(step_launches)));
    return within;
}

/* Each line becomes a stack of one frame, with an id that is the same in every process. */
static void add_stacks(json_t *stacks, const json_t *lines)
{
    size_t i;
    json_t *line;
    json_array_foreach (lines, i, line) {
        uint64_t id = member_count(line, NAME(line));
        for (const char *const *key =
                 (const char *const[]){NAME(function), NAME(file), NAME(cause), NULL};
             *key; key++)
            id = hash_mix(hash_mix(id) ^
                          hash_bytes(member_string(line, *key), strlen(member_string(line, *key))));
        set_int(line, NAME(id), (int64_t)(id >> (64 - ID_BITS)));
        json_array_append(stacks, line);
    }
}

static void narrow_process(json_t *report, json_t *process, struct time_range *range)
{
    json_t *within = time_within(json_object_get(process, NAME(time)), range);
    set_int(process, NAME(launches), member_int(within, NAME(launches)));
    add_count(report, NAME(launches), member_count(within, NAME(launches)));
    add_stacks(member_array(report, NAME(stacks)), json_object_get(within, NAME(idle_lines)));
    json_object_del(within, NAME(launches));
    json_object_del(within, NAME(idle_lines));
    json_object_del(process, NAME(time));
    if (within)
        json_object_set_new(process, NAME(time), within);
}

static json_t *stall_within(json_t *stall, const struct time_range *range)
{
    uint64_t from = member_count(stall, NAME(epoch_ns));
    json_t *copy = from < range->until && from + member_count(stall, NAME(ns)) > range->since
                       ? json_copy(stall)
                       : NULL;
    json_object_del(copy, NAME(stack));
    return copy;
}

/* A note is shown by its gain's share of the time, which is not known for a part of the run. */
static json_t *finding_within(json_t *finding, const struct time_range *range)
{
    if (member_known(finding, NAME(first_epoch_ns)) &&
        (member_count(finding, NAME(first_epoch_ns)) >= range->until ||
         member_count(finding, NAME(last_epoch_ns)) < range->since))
        return NULL;
    json_t *copy = json_copy(finding);
    if (member_severity(finding) == SEVERITY_NOTE)
        json_object_del(copy, NAME(gain_ns));
    return copy;
}

static void narrow_list(json_t *report, const char *name,
                        json_t *(*within)(json_t *row, const struct time_range *range),
                        const struct time_range *range)
{
    json_t *kept = json_array();
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(report, name), i, row)
        json_array_append_new(kept, within(row, range));
    json_object_set_new(report, name, kept);
}

void narrow_report(json_t *report, const json_t *processes, struct time_range *range)
{
    static const char *const whole_runs[] = {
        NAME(launches),         NAME(graph_launches), NAME(graph_kernels), NAME(syncs),
        NAME(suppressed_waits), NAME(stacks),         NAME(kernels),       NAME(graphs),
        NAME(streams),          NAME(holds),          NAME(busy_stacks),   NAME(operators),
        NAME(products),         NAME(gflop)};
    for (size_t i = 0; i < COUNT_OF(whole_runs); i++)
        json_object_del(report, whole_runs[i]);
    for (size_t i = 0; i < json_array_size(processes); i++)
        if (json_is_object(json_array_get(processes, i)))
            narrow_process(report, json_array_get(processes, i), range);
    narrow_list(report, NAME(stalls), stall_within, range);
    narrow_list(report, NAME(findings), finding_within, range);
}

static void add_gap(json_t *report, const char *name, uint64_t count, const char *message)
{
    json_array_append_new(
        member_array(report, NAME(gaps)),
        json_pack("{ss sI ss}", "gap", name, "count", (json_int_t)count, "message", message));
}

void note_range(json_t *report, const struct time_range *range)
{
    uint64_t since = longer(range->since, range->first);
    uint64_t until = shorter(range->until, range->last);
    add_count(report, NAME(since_epoch_ns), since);
    add_count(report, NAME(until_epoch_ns), until);
    array_sort(member_array(report, NAME(stacks)), most_idle_first);
    add_gap(report, "whole-run", 1,
            "kernels, operators and streams within the range; a finding's count and gain are those "
            "of the "
            "whole run");
    if (range->longest_cut_ns > longer(between(since, until) / DOUBTFUL_PART, SECOND))
        add_gap(
            report, "coarse-range", range->longest_cut_ns / SECOND,
            "seconds at an edge of the range are kept only as their mean, since they were alike");
}
