#include "analysis/merge/merge.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/base/version.h"
#include "analysis/merge/code_findings.h"
#include "analysis/merge/deaths.h"
#include "analysis/merge/places/places.h"
#include "analysis/merge/ranges.h"
#include "analysis/merge/rows.h"
#include "analysis/merge/times.h"
#include "analysis/report/fields.h"
#include "analysis/rules/site_stats.h"

enum {
    /* The bins of an account take most of a large job's memory. */
    FINELY_BINNED_PROCESSES = 1024,
    /* Visits to ranges and the work of windows can take half a MiB a process. */
    DETAILED_PROCESSES = 128,
};

/* Finds a row of any of the merged report's lists by its key. */
struct row {
    UT_hash_handle hh;
    json_t *kept;
    char key[];
};

struct merger merger_start(struct binaries *binaries)
{
    json_t *report = json_pack("{si ss sb si s{} s[] s[] s[]}", "format", REPORT_FORMAT, "version",
                               WARPLINT_VERSION, "complete", true, "launches", 0, "syncs",
                               "findings", "kernels", "processes");
    for (const struct field *field = report_fields; field->name; field++)
        if (field->combination == BY_KEY)
            member_array(report, field->name);
    return (struct merger){
        .report = report, .binaries = binaries, .launched = launched_open(binaries->folder)};
}

json_t *merger_finish(struct merger *merger)
{
    struct row *row = merger->rows;
    HASH_CLEAR(hh, merger->rows);
    for (struct row *next; row; row = next) {
        next = row->hh.next;
        ranges_tidy(json_object_get(row->kept, NAME(processes)));
        free(row);
    }
    launched_close(merger->launched);
    text_free(&merger->key);
    return merger->report;
}

static void start_key(struct merger *merger, const json_t *list, const json_t *from,
                      const struct field *fields)
{
    merger->key.length = 0;
    text_add_bytes(&merger->key, (const char *)&list, sizeof(list));
    fields_add_key(&merger->key, from, fields);
}

static json_t *find_row(const struct merger *merger)
{
    struct row *row;
    HASH_FIND(hh, merger->rows, merger->key.data, (unsigned)merger->key.length, row);
    return row ? row->kept : NULL;
}

/* Merging changes numbers and lists in place. The rest, such as a site, can be shared. */
static json_t *copy_row(json_t *from)
{
    json_t *row = json_object();
    const char *name;
    json_t *value;
    json_object_foreach (from, name, value) {
        bool is_folded = strcmp(name, "processes") == 0 || strcmp(name, "configurations") == 0;
        bool is_shared = json_is_object(value) || json_is_string(value);
        if (!is_folded)
            json_object_set_new_nocheck(row, name,
                                        is_shared ? json_incref(value) : json_deep_copy(value));
    }
    return row;
}

static json_t *add_row(struct merger *merger, json_t *list, json_t *from)
{
    struct row *row = or_exit(merger->key.cut ? NULL : malloc(sizeof(*row) + merger->key.length));
    row->kept = copy_row(from);
    json_array_append_new(list, row->kept);
    memcpy(row->key, merger->key.data, merger->key.length);
    HASH_ADD_KEYPTR(hh, merger->rows, row->key, (unsigned)merger->key.length, row);
    or_exit(row->hh.tbl);
    return row->kept;
}

static void fold_list(struct merger *merger, json_t *into, const json_t *from, const char *name,
                      const struct field *fields)
{
    json_t *list = member_array(into, name);
    const json_t *rows = json_object_get(from, name);
    size_t i;
    json_t *row;
    json_array_foreach (rows, i, row) {
        start_key(merger, list, row, fields);
        json_t *kept = find_row(merger);
        if (kept)
            fields_combine(kept, row, fields);
        else
            add_row(merger, list, row);
    }
}

/* Those of the report's processes from `first` to `last` that are merged, by their new numbers. */
static bool renumber(const struct merger *merger, struct range *range)
{
    if (range->first > range->last || range->last >= merger->process_count)
        return false;
    size_t first = merger->positions[range->first];
    size_t end = merger->positions[range->last + 1];
    *range = (struct range){first, end - 1};
    return first < end;
}

/* A row of a process's own report lists no processes: it is that one's. */
static void add_processes(const struct merger *merger, json_t *kept, const json_t *from)
{
    const json_t *listed = json_object_get(from, NAME(processes));
    json_t *ranges = member_array(kept, NAME(processes));
    struct range all = {0, merger->process_count - 1};
    if (!json_is_array(listed) && renumber(merger, &all))
        ranges_add(ranges, all);
    for (size_t i = 0; i < json_array_size(listed); i++) {
        struct range range = ranges_get(listed, i);
        if (renumber(merger, &range))
            ranges_add(ranges, range);
    }
}

/* True if other files speak for all of the processes that have this row. */
static bool is_superseded(const struct merger *merger, const json_t *row)
{
    const json_t *listed = json_object_get(row, NAME(processes));
    for (size_t i = 0; i < json_array_size(listed); i++) {
        struct range range = ranges_get(listed, i);
        if (range.last >= merger->process_count || renumber(merger, &range))
            return false;
    }
    return json_array_size(listed);
}

static void fold_kernel(struct merger *merger, json_t *kernel)
{
    json_t *list = member_array(merger->report, NAME(kernels));
    start_key(merger, list, kernel, kernel_fields);
    json_t *kept = find_row(merger);
    if (kept)
        fields_combine(kept, kernel, kernel_fields);
    else
        kept = add_row(merger, list, kernel);
    fold_list(merger, kept, kernel, "configurations", configuration_fields);
    add_processes(merger, kept, kernel);
}

static uint64_t processes_with(const json_t *finding)
{
    const json_t *listed = json_object_get(finding, NAME(processes));
    return json_is_array(listed) ? ranges_count(listed) : 1;
}

/* Gives `kept` all but the sums and extremes, so that its words and its gain are those of one case.
 */
static void let_speak(json_t *kept, const json_t *finding)
{
    json_t *speaker = json_deep_copy(finding);
    json_object_set(speaker, "processes", json_object_get(kept, NAME(processes)));
    for (const struct field *field = finding_fields; field->name; field++)
        if (field->combination > KEY)
            json_object_set(speaker, field->name, json_object_get(kept, field->name));
    json_object_clear(kept);
    json_object_update(kept, speaker);
    json_decref(speaker);
}

/* The gravest case with the most gain speaks, and only processes that have it so are listed. */
static void combine_findings(struct merger *merger, json_t *kept, json_t *finding)
{
    bool gains_more = member_count(finding, NAME(gain_ns)) > member_count(kept, NAME(gain_ns));
    int order = ORDER(member_severity(finding), member_severity(kept));
    fields_combine(kept, finding, finding_fields);
    if (order)
        add_count(kept, "milder_in", processes_with(order > 0 ? kept : finding));
    if (order > 0)
        json_array_clear(member_array(kept, NAME(processes)));
    if (order > 0 || (order == 0 && gains_more))
        let_speak(kept, finding);
    if (order >= 0)
        add_processes(merger, kept, finding);
}

static void finish_finding_key(struct merger *merger, json_t *finding, json_t *turns)
{
    const char *rule = member_string(finding, NAME(rule));
    const char *fix = member_string(finding, NAME(fix));
    if (member_known(finding, NAME(kernel))) {
        /* Before findings had a cause, only the opening of the fix told a kernel's errors apart. */
        if (!member_known(finding, NAME(cause)) && strcmp(rule, "invalid-launch") == 0)
            text_add_bytes(&merger->key, fix, strcspn(fix, "0123456789"));
    } else if (member_known(finding, NAME(site)) && !rests_on_timing(finding)) {
        /* One line can be several addresses, in an unrolled loop or in two builds. */
        place_resolve(merger->binaries, finding, "site");
        place_add_key(&merger->key, json_object_get(finding, NAME(site)));
    } else {
        /* Its words hold times and stream numbers, so only its turn in its own report is left. */
        add_count(turns, rule, 1);
        text_addf(&merger->key, "%" PRId64, member_int(turns, rule));
    }
}

/*
 * Processes lose their time side by side, but one process loses it at each of a line's addresses
 * in turn. So those are added up first. A report lists the one that gains most first, and it
 * speaks.
 */
static void join_sites(json_t *kept, json_t *finding)
{
    uint64_t gain_ns = member_count(kept, NAME(gain_ns)) + member_count(finding, NAME(gain_ns));
    double share =
        member_fraction(kept, NAME(gain_share)) + member_fraction(finding, NAME(gain_share));
    bool is_bound = json_is_true(json_object_get(kept, NAME(gain_is_bound))) ||
                    json_is_true(json_object_get(finding, NAME(gain_is_bound)));
    fields_combine(kept, finding, finding_fields);
    if (gain_ns)
        set_int(kept, "gain_ns", (int64_t)shorter(gain_ns, INT64_MAX));
    if (share > 0)
        json_object_set_new(kept, "gain_share", json_real(share < 1 ? share : 1));
    if (is_bound)
        json_object_set_new(kept, "gain_is_bound", json_true());
    if (!member_rule(kept) || !check_of(member_rule(kept), AT_site) ||
        member_known(kept, NAME(cause)) ||
        !member_known(json_object_get(kept, NAME(site)), NAME(written_as)))
        return;
    struct text cost = {0};
    add_blocked_calls(&cost, member_count(kept, NAME(count)),
                      member_string(json_object_get(kept, NAME(site)), NAME(written_as)),
                      member_count(kept, NAME(time_ns)));
    set_string(kept, "cost", or_exit(cost.data));
    text_free(&cost);
}

/* Within one process, a milder case adds only its counts. */
static void join_own(json_t *kept, json_t *finding)
{
    int order = ORDER(member_severity(finding), member_severity(kept));
    if (!order) {
        join_sites(kept, finding);
        return;
    }
    fields_combine(kept, finding, finding_fields);
    if (order > 0)
        let_speak(kept, finding);
}

/*
 * Pairs each of the report's findings with its row, as [row, finding]. A row that is new stays
 * empty for now. In a process's own report, findings with one row become one.
 */
static json_t *pair_with_rows(struct merger *merger, const json_t *findings)
{
    json_t *list = member_array(merger->report, NAME(findings));
    json_t *pairs = json_object();
    json_t *turns = json_object();
    json_t *empty = json_object();
    size_t i;
    json_t *finding;
    json_array_foreach (findings, i, finding) {
        if (is_superseded(merger, finding))
            continue;
        start_key(merger, list, finding, finding_fields);
        finish_finding_key(merger, finding, turns);
        json_t *row = find_row(merger);
        row = row ? row : add_row(merger, list, empty);
        struct word key;
        struct text name = TEXT_IN(key.s);
        text_addf(&name, "%p %zu", (void *)row, member_known(finding, NAME(processes)) ? i : 0);
        json_t *earlier = json_array_get(json_object_get(pairs, key.s), 1);
        if (earlier)
            join_own(earlier, finding);
        else
            json_object_set_new_nocheck(pairs, key.s, json_pack("[Oo]", row, json_copy(finding)));
    }
    json_decref(empty);
    json_decref(turns);
    return pairs;
}

static void fold_findings(struct merger *merger, const json_t *findings)
{
    json_t *pairs = pair_with_rows(merger, findings);
    const char *key;
    json_t *pair;
    json_object_foreach (pairs, key, pair) {
        json_t *row = json_array_get(pair, 0);
        json_t *finding = json_array_get(pair, 1);
        if (json_object_size(row)) {
            combine_findings(merger, row, finding);
            continue;
        }
        json_object_update_new(row, copy_row(finding));
        add_processes(merger, row, finding);
    }
    json_decref(pairs);
}

static json_t *device_of(const json_t *report, const json_t *kernel)
{
    enum {
        MOST_DEVICES = 64
    };
    const json_t *devices = json_object_get(report, NAME(devices));
    for (size_t i = 0; i < json_array_size(devices) && i < MOST_DEVICES; i++)
        if (member_int(json_array_get(devices, i), NAME(device)) ==
            member_int(kernel, NAME(device)))
            return json_array_get(devices, i);
    return NULL;
}

/* The rules about jobs go by the settings that the ranks ran with. */
static json_t *communication_in(json_t *report)
{
    json_t *copy = json_copy(json_object_get(report, NAME(communication)));
    json_object_set_new(copy, NAME(least_gain_percent),
                        json_copy(json_object_get(report, NAME(least_gain_percent))));
    if (json_array_size(json_object_get(report, NAME(disabled))))
        json_object_set(copy, NAME(disabled), json_object_get(report, NAME(disabled)));
    return copy;
}

static json_t *describe_process(json_t *report, const char *path)
{
    static const char *const copied[] = {"complete", "launches", "connections"};
    json_t *process = member_known(report, NAME(process))
                          ? json_deep_copy(json_object_get(report, NAME(process)))
                          : json_object();
    for (size_t i = 0; i < COUNT_OF(copied); i++)
        json_object_set_new(process, copied[i], json_copy(json_object_get(report, copied[i])));
    const json_t *device = json_array_get(json_object_get(report, NAME(devices)), 0);
    if (device)
        set_string(process, "gpu", member_string(device, NAME(name)));
    set_string(process, "file", path);
    if (member_known(report, NAME(time)))
        json_object_set(process, "time", json_object_get(report, NAME(time)));
    if (member_known(report, NAME(communication)))
        json_object_set_new(process, NAME(communication), communication_in(report));
    return process;
}

/* Gives a process's own report the form of a merged one, so that one path folds both. */
static void make_merged(json_t *report, const json_t *process)
{
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(report, NAME(kernels)), i, row) {
        if (json_object_get(row, NAME(device)))
            json_object_set(row, "sm", json_object_get(device_of(report, row), NAME(sm)));
        json_object_del(row, "device");
    }
    json_array_foreach (json_object_get(report, NAME(devices)), i, row)
        json_object_del(row, "device");
    json_array_foreach (json_object_get(report, NAME(streams)), i, row) {
        json_object_set(row, "program", json_object_get(process, NAME(program)));
        json_object_del(row, "device");
    }
    json_array_foreach (json_object_get(report, NAME(holds)), i, row)
        json_object_set(row, "program", json_object_get(process, NAME(program)));
    json_array_foreach (json_object_get(report, NAME(graphs)), i, row)
        json_object_set(row, "program", json_object_get(process, NAME(program)));
}

json_t *processes_of(json_t *report, const char *path)
{
    return member_known(report, NAME(processes))
               ? json_copy(json_object_get(report, NAME(processes)))
               : json_pack("[o]", describe_process(report, path));
}

static void take_processes(struct merger *merger, const json_t *processes)
{
    json_t *all = member_array(merger->report, NAME(processes));
    merger->process_count = json_array_size(processes);
    merger->positions = ZEROED(size_t, merger->process_count + 1);
    merger->positions[0] = json_array_size(all);
    size_t i;
    json_t *process;
    json_array_foreach (processes, i, process) {
        if (json_array_size(all) >= DETAILED_PROCESSES)
            times_drop_details(process);
        if (json_array_size(all) >= FINELY_BINNED_PROCESSES)
            times_coarsen(process);
        /* The parser shares it with other reports, and the judge of jobs adds to it. */
        if (json_object_get(process, NAME(communication)))
            json_object_set_new(process, NAME(communication),
                                json_copy(json_object_get(process, NAME(communication))));
        if (!json_is_null(process))
            json_array_append(all, process);
        merger->positions[i + 1] = json_array_size(all);
    }
}

/* A merged report keeps each process's launches apart, but has only sums of the other counts. */
static void discount_superseded(json_t *report, const json_t *processes)
{
    json_int_t superseded = 0;
    bool complete = true;
    size_t i;
    json_t *process;
    json_array_foreach (json_object_get(report, NAME(processes)), i, process) {
        if (!json_is_null(json_array_get(processes, i))) {
            complete &= json_is_true(json_object_get(process, NAME(complete)));
            continue;
        }
        int64_t left = member_int(report, NAME(launches)) - member_int(process, NAME(launches));
        set_int(report, "launches", left > 0 ? left : 0);
        superseded++;
    }
    if (!superseded)
        return;
    json_object_set_new(report, "complete", json_boolean(complete));
    json_array_append_new(member_array(report, NAME(gaps)),
                          json_pack("{ss sI ss}", "gap", "counted-twice", "count", superseded,
                                    "message",
                                    "processes are also in a merged report that others need, so "
                                    "counts and times that they share with those are too high"));
}

/* A merge lists only the files that it could not read itself, so an earlier one's become a gap. */
static void remember_unreadable(json_t *report)
{
    const struct gap_info *gap = gap_info(GAP_LOST_REPORTS);
    json_int_t count = (json_int_t)json_array_size(json_object_get(report, NAME(unreadable)));
    if (count)
        json_array_append_new(
            member_array(report, NAME(gaps)),
            json_pack("{ss sI ss}", "gap", gap->name, "count", count, "message", gap->words));
}

static void fold(struct merger *merger, json_t *report)
{
    fields_combine(merger->report, report, report_fields);
    for (const struct field *field = report_fields; field->name; field++)
        if (field->combination == BY_KEY)
            fold_list(merger, merger->report, report, field->name, field->inner);
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(report, NAME(kernels)), i, row)
        if (!is_superseded(merger, row))
            fold_kernel(merger, row);
    fold_findings(merger, json_object_get(report, NAME(findings)));
}

void merger_add(struct merger *merger, json_t *report, const json_t *processes, const char *path)
{
    if (member_known(report, NAME(processes))) {
        discount_superseded(report, processes);
        remember_unreadable(report);
    } else {
        judge_death(report);
        add_code_findings(merger->launched, report, path);
        make_merged(report, json_array_get(processes, 0));
    }
    if (merger->range)
        narrow_report(report, processes, merger->range);
    take_processes(merger, processes);
    fold(merger, report);
    free(merger->positions);
}

size_t merger_process_count(const struct merger *merger)
{
    return json_array_size(json_object_get(merger->report, NAME(processes)));
}

bool merger_wants_details(const struct merger *merger)
{
    return merger->range || merger_process_count(merger) < DETAILED_PROCESSES;
}

void merger_add_totals(struct merger *merger, json_t *totals)
{
    merger->process_count = merger_process_count(merger);
    merger->positions = ZEROED(size_t, merger->process_count + 1);
    for (size_t i = 0; i <= merger->process_count; i++)
        merger->positions[i] = i;
    fold(merger, totals);
    free(merger->positions);
}
