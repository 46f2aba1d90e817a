#include "shim/output/notices.h"

#include <string.h>
#include <unistd.h>

#include "analysis/base/json.h"
#include "analysis/report/fields.h"
#include "analysis/report/log_text.h"
#include "analysis/report/write.h"
#include "shim/os/files.h"
#include "shim/output/log.h"

static struct notices {
    const char *report_path; /* NULL if no `run` is to be told */
    const struct process *process;
    enum severity level;
    unsigned sent;
    struct text pending, held_back;
} notices;

/* A log that the user has asked for on the terminal would say everything a second time. */
static bool is_log_in_sight(const struct settings *settings)
{
    const char *log = settings->log.data;
    return !settings->log.length || starts_with(log, "/proc/") ||
           (starts_with(log, "/dev/") && !starts_with(log, "/dev/shm/"));
}

void notices_start(const struct settings *settings, const struct process *process,
                   const char *report_path)
{
    notices = (struct notices){
        .process = process, .level = settings->leaves_summary ? SEVERITY_WARNING : settings->level};
    if (process->run[0] && (settings->leaves_summary || !is_log_in_sight(settings)))
        notices.report_path = report_path;
}

static void open_notice(struct text *out)
{
    json_open_object(out, NULL);
    json_put_known(out, "rank", notices.process->rank);
    json_open_array(out, "findings");
}

void notices_add(const struct finding *finding, bool has_ended)
{
    struct text *out = &notices.pending;
    if (!notices.report_path || finding->severity < notices.level)
        return;
    if (!out->length)
        open_notice(out);
    json_open_object(out, NULL);
    json_add_finding(out, finding);
    json_put_bool(out, "has_ended", has_ended);
    json_close_object(out);
}

void notices_hold_back(const struct finding *finding, bool related)
{
    (related ? text_write_related : text_write_finding)(&notices.held_back, finding);
}

/* It is beside the report or in a folder above, and is named after the innermost run. */
static bool find_folder(struct text *path)
{
    const char *report = notices.report_path;
    const char *marks = notices.process->run;
    for (const char *end = strrchr(report, '/'); end;
         end = memrchr(report, '/', (size_t)(end - report))) {
        path->length = 0;
        text_addf(path, "%.*s/" NOTICE_FOLDER "%.*s", (int)(end - report), report,
                  (int)strcspn(marks, ","), marks);
        if (!path->cut && access(path->data, F_OK) == 0)
            return true;
    }
    return false;
}

static bool send_pending(void)
{
    if (!notices.pending.length)
        return false;
    json_close_array(&notices.pending);
    json_close_object(&notices.pending);
    struct text path = {0};
    bool is_found = find_folder(&path);
    text_addf(&path, "/%s-%u" NOTICE_FILE, base_name(notices.report_path), notices.sent++);
    bool is_sent = is_found && !path.cut && !notices.pending.cut &&
                   file_replace(path.data, &notices.pending) == 0;
    text_free(&path);
    return is_sent;
}

void notices_send(void)
{
    if (!send_pending() && notices.held_back.length)
        log_text(&notices.held_back);
    text_free(&notices.pending);
    text_free(&notices.held_back);
}
