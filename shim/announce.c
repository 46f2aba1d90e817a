#include "shim/announce.h"

#include "analysis/report/names.h"
#include "shim/files.h"
#include "shim/journal.h"
#include "shim/log.h"

static struct announcer {
    enum severity level;
    struct text suppressions_path;
    int warnings;
    bool last;
} announcer;

void announce_start(enum severity level, struct text suppressions_path)
{
    announcer = (struct announcer){level, suppressions_path};
}

void announce_load_suppressions(void)
{
    const char *path = announcer.suppressions_path.data;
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
    journal_open()->suppressions = suppressions;
    journal_close();
    text_free(&content);
    text_free(&announcer.suppressions_path);
}

/* A finding with neither kernel nor site has only the empty name, which `*` matches. */
static struct suppression *suppression_for(const struct suppressions *suppressions,
                                           const struct finding *finding)
{
    const struct kernel *kernel = finding->example.kernel;
    const struct place *place = finding->example.site ? &finding->example.site->place : NULL;
    const char *file = place ? place->python_file : NULL;
    struct text line = {0};
    if (file)
        text_addf(&line, "%s:%d", file, place->python_line);
    const char *const names[] = {
        kernel ? kernel_name(kernel) : "",
        kernel ? kernel->key.symbol->bytes : NULL,
        place ? place->frames[0].library : NULL,
        file,
        line.data,
    };
    struct suppression *found = NULL;
    for (size_t i = 0; !found && i < COUNT_OF(names); i++)
        found = names[i] ? suppressions_match(suppressions, finding->verdict.rule, names[i]) : NULL;
    text_free(&line);
    return found;
}

void announce_sort_and_count(struct ledger *ledger)
{
    findings_sort(&ledger->findings);
    if (!ledger->suppressions.count)
        return;
    for (size_t i = 0; i < ledger->suppressions.count; i++)
        ledger->suppressions.list[i].hits = 0;
    for (struct finding *finding = ledger->findings.table; finding; finding = finding->hh.next) {
        if (!finding->suppression_checked)
            finding->suppression = suppression_for(&ledger->suppressions, finding);
        finding->suppression_checked = true;
        if (finding->suppression)
            finding->suppression->hits += finding->count;
    }
}

static bool take_if_due(struct finding *finding)
{
    enum severity severity = finding->verdict.severity;
    /* A note that may yet become a warning waits, so that it is said only once. */
    const struct kernel *kernel = finding->example.kernel;
    if (!announcer.last && severity < finding->proposed && !(kernel && kernel->owner))
        return false;
    bool due = severity > finding->logged && severity >= announcer.level && !finding->suppression;
    finding->logged = severity;
    return due;
}

static void announce(const struct ledger *ledger, struct finding *finding)
{
    enum severity severity = finding->verdict.severity;
    int most = ledger->setup.thresholds.max_warnings;
    bool shown = severity != SEVERITY_WARNING || announcer.warnings++ < most;
    if (shown)
        log_finding(finding, false);
    else if (announcer.warnings == most + 1)
        log_complaint("further warnings are only counted; see the summary and the report");
    for (struct finding *other = finding->hh.next; other && other->verdict.severity == severity;
         other = other->hh.next)
        if (severity != SEVERITY_ERROR && finding->example.kernel &&
            other->key.subject == finding->key.subject && take_if_due(other) && shown)
            log_finding(other, true);
}

void announce_findings(struct ledger *ledger, bool last)
{
    announcer.last = last;
    if (!ledger->findings.news && !last)
        return;
    ledger->findings.news = false;
    announce_sort_and_count(ledger);
    for (struct finding *finding = ledger->findings.table; finding; finding = finding->hh.next)
        if (take_if_due(finding))
            announce(ledger, finding);
}
