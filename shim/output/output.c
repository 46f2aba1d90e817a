#include "shim/output/output.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "analysis/base/json.h"
#include "analysis/pipeline/launches.h"
#include "analysis/pipeline/logging.h"
#include "analysis/pipeline/pipeline.h"
#include "analysis/pipeline/snapshot.h"
#include "analysis/report/fields.h"
#include "shim/os/files.h"
#include "shim/output/log.h"
#include "shim/output/notices.h"
#include "shim/output/recorder.h"
#include "shim/process/gaps.h"
#include "shim/timing/sampler.h"
#include "shim/track/images.h"
#include "shim/track/queue.h"

#define JUDGING_PERIOD (25 * MILLISECOND)
#define LATER_JUDGING_PERIOD SECOND
#define FIRST_SECONDS (10 * SECOND)
#define RECENT (5 * SECOND)
/* The host waits for the report of an error, but only this long in all, and then 1% of its time. */
#define ERROR_ALLOWANCE (30 * MILLISECOND)
#define STOPPED_AFTER SECOND
#define REPORT_PERIOD (2 * SECOND)
#define REPORT_PERIOD_WITH_NEWS (200 * MILLISECOND)

enum {
    MAX_WAITING_LAUNCH_LINES = 1 << 18,
    PIECE_BYTES = 64 << 10,
};

static struct output {
    struct process process;
    uint64_t started_ns;
    struct text complaints, suppressions_path;
    struct logger logger;
    bool leaves_summary;
    uint64_t position, active_at, ticked_at, judging_due_at;

    struct text report_path;
    uint64_t reported_at, reported_progress, report_took_ns;
    uint64_t allowance_used_until;
    bool has_saved_error;
    struct replacement file;
    bool writing;
    bool unreported_news;
    bool report_failed, complained;
    struct text mark_path; /* of the empty file that says that the report lacks something */
    bool is_marked, has_lost_code;
    uint64_t summarised_progress; /* plus one; an exec that fails is followed by a second end */

    /* Under the linter's lock. */
    struct launch_line *lines;
    size_t line_count;
} output;

static atomic_int exit_status;

static void keep_launch_line(const struct event *event, const struct stream *stream)
{
    if (output.lines && output.line_count < MAX_WAITING_LAUNCH_LINES)
        output.lines[output.line_count++] =
            (struct launch_line){event->launch.configuration, grid_unpack(event->launch.grid),
                                 stream->id, stream->id ? stream->connection : -1};
    else
        note_gap(GAP_LOG_LINES);
}

static void add_host(struct text *path)
{
    for (const char *at = output.process.host; *at; at++)
        text_add_bytes(path, *at == '/' ? "_" : at, 1);
}

static struct text expand_path(const char *pattern, const char *directory)
{
    struct text path = {0};
    if (pattern[0] != '/' && directory[0])
        text_addf(&path, "%s/", directory);
    for (const char *at = pattern; *at; at++) {
        const char *code = at[0] == '%' && at[1] && strchr("phr%", at[1]) ? ++at : "";
        if (*code == 'p')
            text_addf(&path, "%d", output.process.pid);
        else if (*code == 'r')
            text_addf(&path, "%d", output.process.rank < 0 ? 0 : output.process.rank);
        else if (*code == 'h')
            add_host(&path);
        else
            text_add_bytes(&path, at, 1);
    }
    return path;
}

/* Containers can share a host name, a pid and a volume; they do not share a nanosecond. */
static void name_report(const char *folder, const char *directory)
{
    output.report_path = expand_path(folder, directory);
    text_add(&output.report_path, folder[strlen(folder) - 1] == '/' ? "warplint-" : "/warplint-");
    add_host(&output.report_path);
    text_addf(&output.report_path, "-%d-%012" PRIx64 ".json", output.process.pid,
              hash_mix(output.started_ns ^ hash_mix(clock_ticks() ^ (uintptr_t)&output)) >> 16);
    text_addf(&output.mark_path, "%s" UNSAVED_MARK, output.report_path.data);
    if (!output.report_path.cut && !output.mark_path.cut)
        return;
    log_failure("WARPLINT_DIR: cannot write", folder, ENOMEM, "carrying on without a report");
    text_free(&output.report_path);
}

/* A file of many globs takes long to match, and the host must not wait for that. */
static struct suppression *match_unlocked(const struct suppressions *suppressions,
                                          const struct rule *rule, const struct text *names)
{
    close_linter();
    struct suppression *found = suppression_matching(suppressions, rule, names);
    open_linter();
    return found;
}

void output_start(const struct start *start)
{
    const struct settings *settings = &start->settings;
    output = (struct output){
        .process = start->process,
        .started_ns = clock_ns(),
        .complaints = start->complaints,
        .logger = {settings->level, settings->leaves_summary ? notices_hold_back : log_finding,
                   log_complaint, match_unlocked, notices_add},
        .leaves_summary = settings->leaves_summary,
        .unreported_news = true,
    };
    log_start(settings->log.length ? expand_path(settings->log.data, start->directory)
                                   : (struct text){0},
              settings->json, &output.process);
    if (settings->suppress.length)
        output.suppressions_path = expand_path(settings->suppress.data, start->directory);
    if (settings->dir.length)
        name_report(settings->dir.data, start->directory);
    notices_start(settings, &output.process, output.report_path.data);
    if (settings->records && output.report_path.length)
        recorder_start(output.report_path.data);
    else if (settings->records)
        text_add(&output.complaints, "WARPLINT_RECORD needs WARPLINT_DIR; recording nothing\n");
    if (settings->log_launches) {
        output.lines = malloc(MAX_WAITING_LAUNCH_LINES * sizeof(*output.lines));
        open_linter()->run.on_launch = keep_launch_line;
        close_linter();
    }
}

void output_note_exit(int status)
{
    exit_status = status & 0xff;
}

/* The first time only. The linter must not be open. */
static void load_suppressions(void)
{
    const char *path = output.suppressions_path.data;
    if (!path)
        return;
    struct text content = {0};
    struct text complaints = {0};
    struct suppressions suppressions = {0};
    int error = file_read(path, MAX_SUPPRESSION_BYTES, &content);
    if (error)
        log_failure("WARPLINT_SUPPRESS: cannot read", path, error, "suppressing nothing");
    else
        suppressions_parse(&suppressions, content.data, content.length, &complaints);
    log_complaints("WARPLINT_SUPPRESS: ", &complaints);
    open_linter()->suppressions = suppressions;
    close_linter();
    text_free(&content);
    text_free(&output.suppressions_path);
}

/*
 * Judging goes over every kernel, so it is held to a hundredth of the helper's time. After a run's
 * first seconds, a moment adds little to what is known of it.
 */
static void judge(struct linter *linter, enum update update, uint64_t now, bool reporting)
{
    bool recently_active = now - output.active_at < RECENT || linter->awaits_recovery;
    bool is_routine = update == UPDATE_ROUTINE && recently_active;
    bool is_due =
        (is_routine && now >= output.judging_due_at) || reporting || update == UPDATE_LAST;
    if (is_due || (is_routine && now >= output.ticked_at + JUDGING_PERIOD)) {
        sampler_tick(&linter->run, between(RECENT, now));
        output.ticked_at = now;
    }
    if (!is_due)
        return;
    linter->exit_status = exit_status;
    linter_judge(linter, now, update == UPDATE_LAST);
    uint64_t period =
        now - output.started_ns < FIRST_SECONDS ? JUDGING_PERIOD : LATER_JUDGING_PERIOD;
    output.judging_due_at = now + period + 100 * (clock_ns() - now);
}

static void log_news(struct linter *linter)
{
    for (size_t i = 0; i < output.line_count; i++)
        log_launch(&output.lines[i]);
    output.line_count = 0;
    check_new_launches(linter);
    output.unreported_news |= linter->findings.news;
    log_new_findings(linter, &output.logger);
}

/* Changes with any count in the report. Refused launches and gaps come with no event. */
static uint64_t progress_of(const struct linter *linter)
{
    uint64_t progress = queue_position() + linter->run.refused;
    for (enum gap gap = 0; gap < GAP_COUNT; gap++)
        progress += linter->run.gaps[gap];
    return progress;
}

/* Others may hang for want of a rank that has stopped, and its report is to say where it is now. */
static struct stack *stack_if_stopped(const struct run *run, uint64_t now)
{
    bool has_stopped = has_communicated(run) && polls_idle_for(&run->watch, now) >= STOPPED_AFTER;
    return has_stopped ? run->communication.host_now : NULL;
}

static bool has_moved(const struct run *run, uint64_t now)
{
    const struct stack *stack = stack_if_stopped(run, now);
    return stack && (!output.process.stack || output.process.stack->users != stack->users);
}

/* The findings must be sorted. */
static bool has_error(const struct findings *findings)
{
    const struct table_row *row = findings->rows;
    while (row && row->suppression)
        row = row->hh.next;
    return row && row->finding.severity == SEVERITY_ERROR;
}

/* The first error is always saved, so that a gate fails even if the host aborts next. */
static bool error_is_saved_at_once(const struct linter *linter, uint64_t now)
{
    bool is_first =
        !output.has_saved_error && !output.report_failed && has_error(&linter->findings);
    return is_first ||
           output.allowance_used_until + 100 * output.report_took_ns < now + 100 * ERROR_ALLOWANCE;
}

/* However large it is, writing the report takes at most a tenth of the helper's time. */
static bool report_is_due(const struct linter *linter, enum update update, uint64_t now)
{
    if (!output.report_path.length || update == UPDATE_LAST)
        return output.report_path.length;
    if (update == UPDATE_NOW)
        return error_is_saved_at_once(linter, now);
    if (now - output.reported_at < 10 * output.report_took_ns)
        return false;
    if (output.unreported_news)
        return now - output.reported_at >= REPORT_PERIOD_WITH_NEWS;
    return now - output.reported_at >= REPORT_PERIOD &&
           (output.report_failed || progress_of(linter) != output.reported_progress ||
            has_moved(&linter->run, now));
}

static void write_piece(const struct text *report, size_t length)
{
    if (!output.writing)
        output.file = replacement_begin(output.report_path.data);
    output.writing = true;
    if (report->cut)
        output.file.error = ENOMEM;
    replacement_add(&output.file, report->data, length);
}

/* Thousands of kernels take longer to write than a ring takes to fill, and the host would wait. */
static void make_way(struct text *report)
{
    if (report->length < PIECE_BYTES)
        return;
    close_linter();
    write_piece(report, report->length - 1);
    report->data[0] = report->data[report->length - 1];
    report->length = 1;
    open_linter();
}

static void note_collectives(struct process *process, const struct run *run, uint64_t now)
{
    process->collectives = run->communication.launches + run->communication.graph_launches;
    process->last_seen = process->collectives ? run->last_site : NULL;
    process->stack = process->complete ? NULL : stack_if_stopped(run, now);
}

/* Returns what is still to be written. The last report is of one moment, so that it adds up. */
static struct text compose_report(struct linter *linter, enum update update, uint64_t now)
{
    struct text report = {0};
    output.process.elapsed_ns = now - output.started_ns;
    output.process.complete = update == UPDATE_LAST;
    note_collectives(&output.process, &linter->run, now);
    output.reported_at = now;
    output.reported_progress = progress_of(linter);
    output.unreported_news = output.process.complete;
    sort_and_suppress(linter, &output.logger);
    output.has_saved_error = has_error(&linter->findings);
    json_write_report(&report, linter, &output.process, update == UPDATE_ROUTINE ? make_way : NULL);
    return report;
}

/* A gate must not take a report that is old, or none, for a clean one. */
static void mark_report(bool lacks_something)
{
    if (lacks_something)
        output.is_marked |= file_leave_mark(output.mark_path.data, output.report_path.data);
    else if (output.is_marked)
        output.is_marked = !file_remove(output.mark_path.data);
}

static void save_code(void)
{
    int error = images_save(output.report_path.data);
    if (error && !output.has_lost_code)
        log_failure("WARPLINT_DIR: cannot write the code beside", output.report_path.data, error,
                    "its kernels will not be checked");
    output.has_lost_code |= error != 0;
}

static void save_report(struct text *report)
{
    const char *path = output.report_path.data;
    write_piece(report, report->length);
    text_free(report);
    /* First, so that no report names a copy that is yet to come. */
    save_code();
    int error = replacement_end(&output.file);
    output.writing = false;
    output.report_failed = error;
    mark_report(error || output.has_lost_code);
    if (error && !output.complained)
        log_failure("WARPLINT_DIR: cannot write", path, error, "carrying on without a report");
    output.complained |= output.report_failed;
}

static void note_report_time(enum update update, uint64_t began_at, uint64_t took_ns)
{
    output.report_took_ns = took_ns;
    if (update != UPDATE_NOW)
        return;
    if (output.allowance_used_until < began_at)
        output.allowance_used_until = began_at;
    output.allowance_used_until += 100 * output.report_took_ns;
}

static void log_last_words(void)
{
    if (output.leaves_summary && output.report_path.length && !output.report_failed)
        return;
    struct linter *linter = open_linter();
    sort_and_suppress(linter, &output.logger);
    if (output.summarised_progress != progress_of(linter) + 1)
        log_summary(linter, output.report_failed ? NULL : output.report_path.data);
    output.summarised_progress = progress_of(linter) + 1;
    close_linter();
}

uint64_t output_update(enum update update)
{
    log_complaints("", &output.complaints);
    load_suppressions();
    struct linter *linter = open_linter();
    uint64_t now = clock_ns();
    uint64_t events = queue_position() - output.position;
    output.position += events;
    output.active_at = events ? now : output.active_at;
    if (update == UPDATE_NOW)
        sort_and_suppress(linter, &output.logger);
    bool due = report_is_due(linter, update, now);
    judge(linter, update, now, due);
    log_news(linter);
    struct text report = due ? compose_report(linter, update, now) : (struct text){0};
    close_linter();
    uint64_t composing_ns = clock_ns() - now;
    notices_send();
    /* At exit the report goes first, in case the log is stuck; otherwise the log is more urgent. */
    if (update != UPDATE_LAST)
        log_write();
    if (due) {
        uint64_t began_at = clock_ns();
        save_report(&report);
        note_report_time(update, now, composing_ns + clock_ns() - began_at);
    }
    recorder_save();
    if (update == UPDATE_LAST)
        log_last_words();
    log_write();
    return events;
}

/* The copies of code that the report names lie beside the process's own report. */
static void answer_in_json(struct text *out, const struct linter *linter)
{
    struct process process = output.process;
    process.elapsed_ns = linter->now - output.started_ns;
    process.complete = true;
    json_open_object(out, NULL);
    json_put_string(out, "file", output.report_path.data);
    text_add(out, ",\"report\":");
    struct text report = {0};
    json_write_report(&report, linter, &process, NULL);
    text_add_bytes(out, report.data, report.length);
    out->cut |= report.cut;
    text_free(&report);
    text_add(out, "}");
}

static void answer_in_text(struct text *out, const struct linter *linter)
{
    for (const struct table_row *row = linter->findings.rows; row; row = row->hh.next)
        if (!row->suppression && row->finding.severity >= SEVERITY_WARNING)
            text_write_finding(out, &row->finding);
    text_write_summary(out, linter, NULL);
}

char *output_answer(struct query query)
{
    struct text answer = {0};
    load_suppressions();
    struct linter *linter = open_linter();
    linter_judge(linter, clock_ns(), false);
    struct snapshot *snapshot = (query.is_about_span ? snapshot_of_span : snapshot_of_run)(linter);
    if (snapshot) {
        snapshot->linter.run.gaps[GAP_UNSEEN] += query.misses_cuda;
        /* A snapshot cannot outlast a change to the linter, so this match keeps the lock. */
        sort_and_suppress(&snapshot->linter, &(struct logger){.match = suppression_matching});
        (query.as_json ? answer_in_json : answer_in_text)(&answer, &snapshot->linter);
        snapshot_free(snapshot);
    }
    close_linter();
    if (query.as_json && output.report_path.length)
        save_code();
    if (answer.cut)
        text_free(&answer);
    return answer.data;
}
