#include "analysis/top/recent.h"

#include "analysis/formats/finding_words.h"
#include "analysis/merge/job/gaps.h"
#include "analysis/merge/load.h"
#include "analysis/merge/merge.h"
#include "analysis/report/fields.h"
#include "analysis/rules/failure_words.h"

enum {
    /* A job whose steps are long gets more seconds, or they would hold too few to time one. */
    LEAST_STEPS = 4,
    /* They come gravest first, and all ranks' are merged again at each refresh. */
    MOST_FINDINGS = 32,
    MOST_OPERATORS = 12,
};

/* 0 if the report has no periods. */
static uint64_t end_of_account(const json_t *time)
{
    const json_t *periods = json_object_get(time, NAME(periods));
    const json_t *last = json_array_get(periods, json_array_size(periods) - 1);
    return member_count(last, NAME(epoch_ns)) + member_count(last, NAME(ns));
}

bool is_lasting_hang(const json_t *finding)
{
    return strcmp(member_string(finding, NAME(rule)), "gpu-hang") == 0 &&
           !starts_with(member_string(finding, NAME(cost)), HANG_HAS_ENDED);
}

/* A hang has no gain, and so it comes after all warnings that have one. */
static json_t *gravest_findings(const json_t *report)
{
    json_t *left_out = json_array();
    json_t *findings = findings_to_show(report, false, SIZE_MAX, left_out);
    for (size_t i = json_array_size(findings); i-- > MOST_FINDINGS;)
        if (!is_lasting_hang(json_array_get(findings, i)))
            json_array_remove(findings, i);
    json_decref(left_out);
    return findings;
}

static int most_recent_first(const json_t *a, const json_t *b)
{
    return ORDER(member_count(b, NAME(recent_ns)), member_count(a, NAME(recent_ns)));
}

/* The rest become one row, so that the shares stay right. */
static json_t *busiest_operators(json_t *report)
{
    json_t *rows = json_copy(member_array(report, NAME(operators)));
    json_t *rest = json_pack("{ss si}", NAME(name), "(other)", NAME(gpu_ns), 0);
    array_sort(rows, most_recent_first);
    for (size_t i = json_array_size(rows); i-- > MOST_OPERATORS;) {
        add_count(rest, NAME(recent_ns), member_count(json_array_get(rows, i), NAME(recent_ns)));
        json_array_remove(rows, i);
    }
    json_array_append_new(rows, rest);
    return rows;
}

/* Only the time is narrowed: an old finding still stands, and so does the last stall. */
static void narrow_time(json_t *report, const json_t *processes, struct time_range *range)
{
    json_t *findings = gravest_findings(report);
    json_t *stalls = json_incref(member_array(report, NAME(stalls)));
    json_t *operators = busiest_operators(report);
    json_object_del(report, NAME(findings));
    narrow_report(report, processes, range);
    json_object_set_new(report, NAME(findings), findings);
    json_object_set_new(report, NAME(stalls), stalls);
    json_object_set_new(report, NAME(operators), operators);
}

static json_t *merged_within(json_t *report, const char *path, struct time_range *range,
                             struct binaries *binaries)
{
    json_t *processes = processes_of(report, path);
    narrow_time(report, processes, range);
    struct merger merger = merger_start(binaries);
    merger_add(&merger, report, processes, path);
    json_decref(processes);
    return merger_finish(&merger);
}

struct recent recent_of(json_t *report, const char *path, struct binaries *binaries,
                        struct suppressions *suppressions)
{
    const json_t *process = json_object_get(report, NAME(process));
    const json_t *time = json_object_get(report, NAME(time));
    uint64_t end = end_of_account(time);
    struct recent recent = {
        .written_at =
            member_count(process, NAME(started)) * SECOND + member_count(process, NAME(elapsed_ns)),
        .usual_step_ns = member_count(time, NAME(step_ns)),
    };
    recent.workless_ns = end ? between(end, recent.written_at) : 0;
    uint64_t length = longer(RECENT_SECONDS * SECOND, LEAST_STEPS * recent.usual_step_ns);
    struct time_range range = {between(length, end), end};
    recent.report = merged_within(report, path, &range, binaries);
    if (end)
        note_range(recent.report, &range);
    merged_complete(recent.report, binaries, suppressions);
    /* The other ranks are in the other files. */
    drop_job_gaps(recent.report);
    return recent;
}

json_t *recent_process(const struct recent *recent)
{
    return json_array_get(json_object_get(recent->report, NAME(processes)), 0);
}
