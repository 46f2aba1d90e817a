/* The run over time: the job's findings, and then a group of tracks for each process. */
#include <inttypes.h>

#include "analysis/formats/finding_words.h"
#include "analysis/formats/formats.h"
#include "analysis/formats/time_phrases.h"
#include "analysis/formats/trace/tracks.h"
#include "analysis/merge/ranks.h"
#include "analysis/merge/times.h"
#include "analysis/report/fields.h"

enum {
    MOST_FINDINGS = 200
};

struct axis {
    uint64_t epoch_ns; /* of its 0; UINT64_MAX if no report tells the time of day */
    uint64_t length_ns;
};

static uint64_t origin_of(struct axis axis, const json_t *time)
{
    return between(axis.epoch_ns, member_count(time, NAME(epoch_ns)));
}

/* A process whose report does not tell the time of day starts at 0. */
static struct axis axis_of(const json_t *report)
{
    struct axis axis = {UINT64_MAX, MILLISECOND};
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(report, NAME(processes)), i, row)
        if (member_count(json_object_get(row, NAME(time)), NAME(epoch_ns)))
            axis.epoch_ns = shorter(axis.epoch_ns,
                                    member_count(json_object_get(row, NAME(time)), NAME(epoch_ns)));
    json_array_foreach (json_object_get(report, NAME(findings)), i, row)
        if (member_count(row, NAME(first_epoch_ns)))
            axis.epoch_ns = shorter(axis.epoch_ns, member_count(row, NAME(first_epoch_ns)));
    json_array_foreach (json_object_get(report, NAME(processes)), i, row) {
        const json_t *time = json_object_get(row, NAME(time));
        uint64_t ns =
            time ? member_count(time, NAME(wall_ns)) : member_count(row, NAME(elapsed_ns));
        axis.length_ns = longer(axis.length_ns, origin_of(axis, time) + ns);
    }
    return axis;
}

static void set_words(json_t *details, const char *key, const char *words)
{
    if (words && *words)
        set_string(details, key, words);
}

static json_t *details_of(const json_t *finding)
{
    json_t *details = json_object();
    for (const char *const *key = (const char *const[]){"message", "cost", "fix", "kernel", NULL};
         *key; key++)
        set_words(details, *key, member_string(finding, *key));
    set_words(details, "gain", phrase_gain(finding).s);
    for (const char *const *key = (const char *const[]){"site", "from", "to", NULL}; *key; key++)
        set_words(details, *key, member_string(json_object_get(finding, *key), NAME(place)));
    struct text seen = {0};
    add_occurrences(&seen, finding);
    set_words(details, "occurrences", seen.data);
    text_free(&seen);
    return details;
}

static void add_finding(struct group *job, struct axis axis, const json_t *finding)
{
    struct text name = {0};
    text_addf(&name, "%s: %s", member_string(finding, NAME(severity)),
              member_string(finding, NAME(rule)));
    struct track track = track_open(job, or_exit(name.data));
    struct text subject = {0};
    add_subject(&subject, finding);
    const char *place = member_string(json_object_get(finding, NAME(site)), NAME(place));
    name.length = 0;
    text_addf(&name, "%s%s%s%s%s", member_string(finding, NAME(rule)), subject.length ? ": " : "",
              subject.length ? subject.data : "", *place ? " at " : "", place);
    struct track_slice slice = {"finding", or_exit(name.data), 0, axis.length_ns,
                                details_of(finding)};
    if (member_count(finding, NAME(first_epoch_ns))) {
        slice.start_ns = between(axis.epoch_ns, member_count(finding, NAME(first_epoch_ns)));
        slice.end_ns = between(axis.epoch_ns, member_count(finding, NAME(last_epoch_ns)));
    } else {
        set_string(slice.details, "when", "not recorded, so it is drawn over the whole run");
    }
    track_add(&track, slice);
    text_free(&subject);
    text_free(&name);
}

static void add_remark(struct group *job, struct axis axis, const char *kind, const char *words)
{
    struct track track = track_open(job, kind);
    track_add(&track, (struct track_slice){kind, words, 0, axis.length_ns});
}

static void note_missing(json_t *left_out, uint64_t processes, const char *what)
{
    if (processes)
        json_array_append_new(
            left_out,
            json_sprintf("for %s, %s", word_count(processes, "process", "processes").s, what));
}

static void note_missing_details(json_t *left_out, const json_t *report)
{
    uint64_t older = 0;
    uint64_t shortened = 0;
    size_t i;
    json_t *process;
    json_array_foreach (json_object_get(report, NAME(processes)), i, process) {
        const json_t *time = json_object_get(process, NAME(time));
        older += time && !member_known(time, NAME(epoch_ns));
        shortened += member_known(time, NAME(epoch_ns)) && !member_known(time, NAME(windows));
    }
    note_missing(left_out, older,
                 "the start, the windows, and when regions and causes fell: the report is too old");
    note_missing(left_out, shortened,
                 "the windows, and when regions fell: trace fewer reports to see them");
}

static void add_findings(struct group *job, struct axis axis, const json_t *report,
                         bool notes_in_full)
{
    json_t *left_out = json_array();
    json_t *findings = findings_to_show(report, notes_in_full, MOST_FINDINGS, left_out);
    note_missing_details(left_out, report);
    json_t *not_checked = not_checked_in(report);
    size_t i;
    json_t *row;
    json_array_foreach (findings, i, row)
        add_finding(job, axis, row);
    json_array_foreach (left_out, i, row)
        add_remark(job, axis, "left out", json_string_value(row));
    json_array_foreach (not_checked, i, row)
        add_remark(job, axis, "not checked", json_string_value(row));
    json_decref(not_checked);
    json_decref(findings);
    json_decref(left_out);
}

static void add_process(struct text *out, int id, struct axis axis, const json_t *process)
{
    const json_t *time = json_object_get(process, NAME(time));
    struct text name = {0};
    if (member_known(process, NAME(rank)))
        text_addf(&name, "rank %" PRId64 ": ", member_int(process, NAME(rank)));
    text_addf(&name, "%s (%s, pid %" PRId64 ")", member_string(process, NAME(program)),
              member_string(process, NAME(host)), member_int(process, NAME(pid)));
    struct group group = group_open(out, id, or_exit(name.data), origin_of(axis, time));
    text_free(&name);
    if (!time) {
        add_remark(&group, axis, "not checked", "this process has no account of time");
        return;
    }
    trace_gpus(&group, time);
    trace_ranges(&group, time);
    trace_windows(&group, time);
}

void format_trace(struct screen *screen, json_t *report, size_t top)
{
    (void)top;
    struct axis axis = axis_of(report);
    trace_open(&screen->out);
    struct group job = group_open(&screen->out, 1, "findings", 0);
    add_findings(&job, axis, report, screen->notes_in_full);
    json_t *processes = json_copy(json_object_get(report, NAME(processes)));
    array_sort(processes, process_order);
    for (size_t i = 0; i < json_array_size(processes); i++)
        add_process(&screen->out, job.id + 1 + (int)i, axis, json_array_get(processes, i));
    json_decref(processes);
    trace_close(&screen->out);
}
