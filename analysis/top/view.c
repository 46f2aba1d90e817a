#include "analysis/top/view.h"

#include <inttypes.h>

#include "analysis/merge/busy/sums.h"
#include "analysis/merge/load.h"
#include "analysis/merge/merge.h"
#include "analysis/merge/times.h"
#include "analysis/report/fields.h"
#include "analysis/top/states.h"

/* Less than this would show as 0%. */
#define LEAST_SHARE 0.005

enum {
    MOST_STALLS = 100
};

static int largest_first(const json_t *a, const json_t *b)
{
    return ORDER(member_real(b, "share"), member_real(a, "share"));
}

static void add_cause(json_t *causes, const char *kind, const char *words, double share)
{
    if (share >= LEAST_SHARE)
        json_array_append_new(
            causes, json_pack("{ss ss sf}", "kind", kind, "words", words, "share", share));
}

/* Unlike the summary's, these shares include start-up and pauses, since those may be going on. */
json_t *causes_of(const json_t *time)
{
    struct totals totals = totals_in(time);
    uint64_t host_ns[HOST_CAUSE_COUNT];
    json_t *causes = json_array();
    host_causes_in(time, host_ns);
    host_ns[CAUSE_CODE] = 0;
    add_cause(causes, "busy", "", share_of(computing_ns(&totals), totals.wall_ns));
    add_cause(causes, "busy", busy_kind_name(BUSY_COMMUNICATION)->words,
              share_of(totals.busy[BUSY_COMMUNICATION], totals.wall_ns));
    for (int cause = 0; cause < HOST_CAUSE_COUNT; cause++) {
        add_cause(causes, "idle", host_cause_name(cause)->words,
                  share_of(host_ns[cause], totals.wall_ns));
        totals.idle[IDLE_HOST] = between(host_ns[cause], totals.idle[IDLE_HOST]);
    }
    for (int cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        add_cause(causes, "idle", idle_cause_name(cause)->words,
                  share_of(totals.idle[cause], totals.wall_ns));
    array_sort(causes, largest_first);
    return causes;
}

/* The merge has added up each line's time over the ranks. */
static json_t *lines_of(const json_t *view)
{
    uint64_t wall_ns = 0;
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(view, NAME(processes)), i, row)
        wall_ns += member_count(json_object_get(row, NAME(time)), NAME(wall_ns));
    json_t *lines = json_array();
    json_array_foreach (json_object_get(view, NAME(stacks)), i, row) {
        double share = share_of(member_count(row, NAME(idle_ns)), wall_ns);
        json_object_set_new(row, "share", json_real(share));
        if (share >= LEAST_SHARE)
            json_array_append(lines, row);
    }
    array_sort(lines, largest_first);
    return lines;
}

/* As shares of the whole time, like the causes beside them. */
static json_t *operators_of(const json_t *view)
{
    struct totals totals = totals_in(json_object_get(view, NAME(time)));
    json_t *sums = busy_sums(view, BY_OPERATOR, NAME(recent_ns));
    for (size_t i = json_array_size(sums); i-- > 0;) {
        json_t *sum = json_array_get(sums, i);
        double share = member_real(sum, "share") * share_of(totals.busy_ns, totals.wall_ns);
        json_object_set_new(sum, "share", json_real(share));
        set_string(sum, "kind", "busy");
        if (share < LEAST_SHARE)
            json_array_remove(sums, i);
    }
    return sums;
}

/* What the columns of ranks sort by. */
static void add_figures(json_t *rank, const json_t *report)
{
    const json_t *time = json_object_get(rank, NAME(time));
    json_object_set(rank, NAME(step_ns), json_object_get(time, NAME(step_ns)));
    struct totals totals = totals_in(time);
    if (time)
        json_object_set_new(rank, "busy_share",
                            json_real(share_of(totals.busy_ns, totals.wall_ns)));
    if (exposed_ns(&totals))
        json_object_set_new(rank, "exposed_share",
                            json_real(share_of(exposed_ns(&totals), totals.wall_ns)));
    if (member_known(time, NAME(peak_ns)))
        json_object_set_new(rank, "mfu",
                            json_real(share_of(member_count(time, NAME(peak_ns)), totals.wall_ns)));
    add_count(rank, "warnings",
              merged_count_findings(report, SEVERITY_WARNING) +
                  merged_count_findings(report, SEVERITY_ERROR));
}

static json_t *rank_of(const struct report_file *file)
{
    json_t *rank = json_copy(recent_process(&file->recent));
    state_judge(rank, file);
    /* Its last seconds are not the job's, and must not pass for them. */
    if (state_in(rank) != STATE_RUNNING)
        json_object_del(rank, NAME(time));
    add_figures(rank, file->recent.report);
    json_object_set(rank, "id", json_object_get(rank, NAME(file)));
    json_object_set(rank, "report", file->recent.report);
    return rank;
}

static void merge_rank(struct merger *merger, const struct report_file *file)
{
    const json_t *own = file->recent.report;
    json_t *rank = rank_of(file);
    json_t *part = json_pack("{s[o]}", NAME(processes), rank);
    size_t i;
    json_t *finding;
    /* Merging changes a finding, and the other thread may be drawing this one. */
    json_array_foreach (json_object_get(own, NAME(findings)), i, finding)
        json_array_append_new(member_array(part, NAME(findings)), json_copy(finding));
    json_object_set(part, NAME(collectives), json_object_get(own, NAME(collectives)));
    if (state_in(rank) == STATE_RUNNING) {
        json_object_set(part, NAME(stacks), json_object_get(own, NAME(stacks)));
        json_object_set(part, NAME(operators), json_object_get(own, NAME(operators)));
    }
    merger_add(merger, part, json_object_get(part, NAME(processes)), file->path);
    json_decref(part);
}

static int latest_first(const json_t *a, const json_t *b)
{
    return ORDER(member_count(b, NAME(epoch_ns)), member_count(a, NAME(epoch_ns)));
}

/* A merge would keep the longest instead. */
static json_t *latest_stalls(const struct report_files *files)
{
    json_t *stalls = json_array();
    for (const struct report_file *file = files->rows; file; file = file->hh.next)
        json_array_extend(stalls, json_object_get(file->recent.report, NAME(stalls)));
    array_sort(stalls, latest_first);
    while (json_array_size(stalls) > MOST_STALLS)
        json_array_remove(stalls, json_array_size(stalls) - 1);
    return stalls;
}

/* By what stays the same as a finding's figures change. Those that are alike are numbered. */
static void name_findings(const json_t *findings)
{
    json_t *turns = json_object();
    size_t i;
    json_t *finding;
    json_array_foreach (findings, i, finding) {
        const json_t *site = rests_on_timing(finding) ? NULL : json_object_get(finding, NAME(site));
        struct text id = {0};
        text_addf(&id, "%s %s %s %s", member_string(finding, NAME(rule)),
                  member_string(finding, NAME(cause)), member_string(finding, NAME(symbol)),
                  member_string(site, NAME(place)));
        add_count(turns, or_exit(id.data), 1);
        text_addf(&id, " %" PRId64, member_int(turns, id.data));
        set_string(finding, "id", id.data);
        text_free(&id);
    }
    json_decref(turns);
}

static json_t *unreadable_of(const struct report_files *files)
{
    json_t *rows = json_array();
    for (const struct report_file *file = files->rows; file; file = file->hh.next)
        if (*file->why)
            json_array_append_new(rows, json_pack("{so so}", NAME(file), value_string(file->path),
                                                  NAME(cause), value_string(file->why)));
    return rows;
}

json_t *view_of(struct report_files *files)
{
    struct merger merger = merger_start(&files->binaries);
    for (const struct report_file *file = files->rows; file; file = file->hh.next)
        if (file->recent.report)
            merge_rank(&merger, file);
    json_t *view = merger_finish(&merger);
    merged_complete(view, &files->binaries, &(struct suppressions){0});
    states_compare(json_object_get(view, NAME(processes)));
    states_mark_stragglers(view);
    name_findings(json_object_get(view, NAME(findings)));
    json_object_set_new(view, "causes", causes_of(json_object_get(view, NAME(time))));
    json_object_set_new(view, "lines", lines_of(view));
    json_object_set_new(view, "busy_with", operators_of(view));
    json_object_set_new(view, NAME(stalls), latest_stalls(files));
    json_object_set_new(view, NAME(unreadable), unreadable_of(files));
    add_count(view, "made_at", epoch_now());
    return view;
}
