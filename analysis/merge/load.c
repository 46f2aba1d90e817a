#include "analysis/merge/load.h"

#include <string.h>

#include "analysis/merge/job/findings.h"
#include "analysis/merge/job/hangs.h"
#include "analysis/merge/places/places.h"
#include "analysis/merge/ranks.h"
#include "analysis/merge/suppress.h"
#include "analysis/merge/times.h"
#include "analysis/report/fields.h"
#include "analysis/run/kernels/estimates.h"

static void resolve_places(struct binaries *binaries, const json_t *rows)
{
    static const char *const keys[] = {"site", "from", "to"};
    size_t i;
    json_t *row;
    json_array_foreach (rows, i, row)
        for (size_t key = 0; key < COUNT_OF(keys); key++)
            place_resolve(binaries, row, keys[key]);
}

static void resolve_frames(struct binaries *binaries, json_t *frames)
{
    for (size_t i = 0; i < json_array_size(frames); i++)
        place_resolve_frame(binaries, json_array_get(frames, i));
}

static void resolve_details(struct binaries *binaries, const json_t *findings)
{
    size_t i;
    json_t *finding;

    json_array_foreach (findings, i, finding) {
        resolve_places(binaries, json_object_get(finding, NAME(suspects)));
        resolve_places(binaries, json_object_get(finding, NAME(places)));
    }
}

static const json_t *find_gap(const json_t *report, const char *name)
{
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(report, NAME(gaps)), i, row)
        if (strcmp(member_string(row, NAME(gap)), name) == 0)
            return row;
    return NULL;
}

static void share_out_time(const json_t *report, const json_t *kernels)
{
    bool has_shares = shares_can_be_given(
        member_count(find_gap(report, gap_info(GAP_UNTIMED)->name), NAME(count)),
        member_count(report, NAME(launches)));
    double total = 0;
    size_t i;
    json_t *kernel;
    json_array_foreach (kernels, i, kernel)
        total += (double)kernel_time_ns(kernel);
    json_array_foreach (kernels, i, kernel)
        json_object_set_new(kernel, "gpu_share",
                            has_shares && total > 0 && kernel_is_timed(kernel)
                                ? json_real((double)kernel_time_ns(kernel) / total)
                                : json_null());
}

static int most_first(const json_t *a, const json_t *b, const char *key)
{
    return ORDER(member_int(b, key), member_int(a, key));
}

static int gravest_first(const json_t *a, const json_t *b)
{
    int order = ORDER(member_severity(b), member_severity(a));
    order = order ? order : most_first(a, b, "gain_ns");
    order = order ? order : most_first(a, b, "time_ns");
    return order ? order : most_first(a, b, "count");
}

static int busiest_first(const json_t *a, const json_t *b)
{
    int order = ORDER(kernel_time_ns(b), kernel_time_ns(a));
    return order ? order : most_first(a, b, "launches");
}

static int longest_held_first(const json_t *a, const json_t *b)
{
    int order = most_first(a, b, "held_ns");
    return order ? order : most_first(a, b, "count");
}

static int in_stream_order(const json_t *a, const json_t *b)
{
    int order = strcmp(member_string(a, NAME(program)), member_string(b, NAME(program)));
    return order ? order : most_first(b, a, "id");
}

static int longest_first(const json_t *a, const json_t *b)
{
    return most_first(a, b, NAME(ns));
}

static void keep_longest_stalls(json_t *stalls)
{
    enum {
        MOST_STALLS = 32
    };
    array_sort(stalls, longest_first);
    while (json_array_size(stalls) > MOST_STALLS)
        json_array_remove(stalls, json_array_size(stalls) - 1);
}

static void rank_rows(json_t *report)
{
    json_t *kernels = member_array(report, NAME(kernels));
    share_out_time(report, kernels);
    array_sort(kernels, busiest_first);
    size_t i;
    json_t *kernel;
    json_array_foreach (kernels, i, kernel)
        array_sort(member_array(kernel, NAME(configurations)), busiest_first);
    array_sort(member_array(report, NAME(findings)), gravest_first);
    array_sort(member_array(report, NAME(graphs)), busiest_first);
    array_sort(member_array(report, NAME(collectives)), busiest_first);
    array_sort(member_array(report, NAME(holds)), longest_held_first);
    array_sort(member_array(report, NAME(streams)), in_stream_order);
}

/* What adds findings goes first, to be ranked too. */
void merged_complete(json_t *report, struct binaries *binaries, struct suppressions *suppressions)
{
    struct jobs jobs = jobs_of(report);
    bool *stuck = stuck_processes(report);
    add_job_findings(report, &jobs, stuck);
    name_absent_ranks(report, &jobs, stuck);
    free(stuck);
    jobs_free(&jobs);
    resolve_places(binaries, member_array(report, NAME(collectives)));
    resolve_places(binaries, member_array(report, NAME(findings)));
    resolve_places(binaries, member_array(report, NAME(kernels)));
    suppress_findings(report, suppressions);
    settle_job_findings(report);
    rank_rows(report);
    ranks_compare(report);
    resolve_details(binaries, member_array(report, NAME(findings)));
    times_merge(report);
    keep_longest_stalls(member_array(report, NAME(stalls)));
    resolve_places(binaries, member_array(report, NAME(stalls)));
    resolve_places(binaries, member_array(report, NAME(operators)));
    resolve_frames(binaries, member_array(report, NAME(stacks)));
    resolve_frames(binaries, member_array(report, NAME(busy_stacks)));
}

json_t *load_merged(const json_t *files, struct selection selection, const char *binaries_folder,
                    struct suppressions *suppressions)
{
    struct binaries binaries = {.folder = binaries_folder};
    json_t *report = gather_reports(files, selection, &binaries);
    if (selection.range)
        note_range(report, selection.range);
    merged_complete(report, &binaries, suppressions);
    binaries_close(&binaries);
    return report;
}

const char *merged_blindness(const json_t *report)
{
    if (!json_array_size(json_object_get(report, NAME(processes))))
        return "there is no report";
    if (find_gap(report, gap_info(GAP_UNSEEN)->name))
        return gap_info(GAP_UNSEEN)->words;
    if (!member_count(report, NAME(launches)) && !member_count(report, NAME(graph_launches)))
        return "no launch was seen";
    return NULL;
}

bool merged_has_account(const json_t *report)
{
    struct totals totals = totals_in(json_object_get(report, NAME(time)));
    return totals.wall_ns > totals.idle[IDLE_UNSEEN];
}

bool merged_has_gap(const json_t *report, enum gap gap)
{
    return find_gap(report, gap_info(gap)->name);
}

uint64_t merged_kernels_left_out(const json_t *report)
{
    return member_count(find_gap(report, LEFT_OUT "kernels"), NAME(count));
}

uint64_t merged_count_findings(const json_t *report, enum severity severity)
{
    uint64_t count = 0;
    size_t i;
    json_t *finding;
    json_array_foreach (json_object_get(report, NAME(findings)), i, finding)
        count += member_severity(finding) == severity;
    return count;
}

uint64_t merged_sum_syncs(const json_t *report, const char *field)
{
    uint64_t sum = 0;
    const char *kind;
    json_t *syncs;
    json_object_foreach (json_object_get(report, NAME(syncs)), kind, syncs)
        sum += member_count(syncs, field);
    return sum;
}

json_t *kernel_usual_configuration(const json_t *kernel)
{
    return json_array_get(json_object_get(kernel, NAME(configurations)), 0);
}
