#include "shim/output/log.h"

#include <errno.h>
#include <limits.h>

#include "analysis/base/escape.h"
#include "analysis/base/json.h"
#include "shim/os/files.h"
#include "shim/process/gaps.h"

enum {
    PATIENCE_MS = 1000,
    MOST_COMPLAINTS = 10
};

static struct log {
    struct text path;
    bool json;
    const struct process *process;
    struct text pending;
    bool stuck; /* the last write timed out, so the next does not wait */
} state;

void log_start(struct text path, bool json, const struct process *process)
{
    state = (struct log){.path = path, .json = json, .process = process};
}

static struct text *open_entry(const char *type)
{
    struct text *out = &state.pending;
    json_open_object(out, NULL);
    json_put_string(out, "type", type);
    json_put_int(out, "pid", state.process->pid);
    json_put_known(out, "rank", state.process->rank);
    return out;
}

static void close_entry(void)
{
    text_add(&state.pending, "}\n");
}

void log_complaint(const char *complaint)
{
    if (state.json) {
        json_put_string(open_entry("complaint"), "message", complaint);
        close_entry();
    } else {
        text_addf(&state.pending, "warplint: %s\n", complaint);
    }
}

void log_complaints(const char *prefix, struct text *lines)
{
    char *rest = NULL;
    int count = 0;
    for (char *line = lines->data; line && (line = strtok_r(line, "\n", &rest)); line = rest) {
        char buffer[1024];
        struct text text = TEXT_IN(buffer);
        text_add(&text, prefix);
        escape_terminal(&text, count < MOST_COMPLAINTS ? line : "and more of the same");
        if (count++ <= MOST_COMPLAINTS)
            log_complaint(buffer);
    }
    text_free(lines);
}

void log_failure(const char *what, const char *path, int error, const char *consequence)
{
    char line[PATH_MAX + 256];
    char reason[128];
    struct text text = TEXT_IN(line);
    text_addf(&text, "%s ", what);
    escape_terminal(&text, path);
    text_addf(&text, ": %s; %s", strerror_r(error, reason, sizeof(reason)), consequence);
    log_complaint(line);
}

void log_finding(const struct finding *finding, bool related)
{
    if (state.json) {
        json_add_finding(open_entry("finding"), finding);
        close_entry();
    } else {
        (related ? text_write_related : text_write_finding)(&state.pending, finding);
    }
}

void log_text(const struct text *lines)
{
    text_add_bytes(&state.pending, lines->data, lines->length);
}

void log_launch(const struct launch_line *line)
{
    if (state.json) {
        json_add_launch(open_entry("launch"), line);
        close_entry();
    } else {
        text_write_launch(&state.pending, line);
    }
}

void log_summary(const struct linter *linter, const char *report_path)
{
    if (state.json) {
        json_add_summary(open_entry("summary"), linter);
        json_put_string(&state.pending, "report", report_path);
        close_entry();
    } else {
        text_write_summary(&state.pending, linter, report_path);
    }
}

static void fall_back_to_stderr(int error)
{
    struct text entries = state.pending;
    state.pending = (struct text){0};
    log_failure("WARPLINT_LOG: cannot write", state.path.data, error, "using stderr");
    text_add_bytes(&state.pending, entries.data, entries.length);
    text_free(&entries);
    text_free(&state.path);
}

static void count_dropped_lines(const char *unwritten)
{
    for (const char *at = unwritten; at && (at = strchr(at, '\n')); at++)
        note_gap(GAP_LOG_LINES);
}

static struct outgoing pending_lines(void)
{
    return (struct outgoing){state.pending.data, state.pending.length,
                             state.stuck ? 0 : PATIENCE_MS};
}

void log_write(void)
{
    if (!state.pending.length)
        return;
    struct outgoing lines = pending_lines();
    int error = state.path.length ? file_append_lines(state.path.data, &lines) : 0;
    if (error && error != ETIMEDOUT) {
        fall_back_to_stderr(error);
        lines = pending_lines();
    }
    if (!state.path.length)
        error = file_write_stderr(&lines);
    state.stuck = error == ETIMEDOUT;
    if (error)
        count_dropped_lines(lines.bytes);
    text_free(&state.pending);
}
