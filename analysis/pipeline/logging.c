#include "analysis/pipeline/logging.h"

void sort_and_suppress(struct linter *linter, const struct logger *logger)
{
    struct suppressions *suppressions = &linter->suppressions;
    for (size_t i = 0; i < suppressions->count; i++)
        suppressions->list[i].hits = 0;
    for (struct table_row *row = linter->findings.rows; row && suppressions->count;
         row = row->hh.next) {
        if (!row->suppression_checked) {
            struct text names = names_to_match(&row->finding.subject);
            row->suppression_checked = true;
            row->suppression = logger->match(suppressions, row->finding.rule, &names);
            text_free(&names);
        }
        if (row->suppression)
            row->suppression->hits += row->finding.count;
    }
    findings_sort(&linter->findings);
}

static bool take_if_due(const struct linter *linter, const struct logger *logger,
                        struct table_row *row)
{
    enum severity severity = row->finding.severity;
    const struct kernel *kernel = row->finding.subject.kernel;
    /* A note that may yet become a warning waits, so that it is said only once. */
    if (!linter->is_over && severity < row->proposed && !(kernel && kernel->owner))
        return false;
    bool is_new = severity > row->logged && !row->suppression;
    row->logged = severity;
    if (is_new && severity >= SEVERITY_WARNING && !row->hang_news)
        logger->notify(&row->finding, false);
    return is_new && severity >= logger->level;
}

static void log_with_related(const struct linter *linter, struct logger *logger,
                             const struct table_row *row)
{
    enum severity severity = row->finding.severity;
    int most = SHARED_THRESHOLD(linter->options.thresholds, MAX_WARNINGS);
    bool shown = severity != SEVERITY_WARNING || logger->warnings++ < most;
    if (shown)
        logger->write(&row->finding, false);
    else if (logger->warnings == most + 1)
        logger->write_remark("further warnings are only counted; see the summary and the report");
    for (struct table_row *other = row->hh.next; other && other->finding.severity == severity;
         other = other->hh.next)
        if (severity != SEVERITY_ERROR && row->finding.subject.kernel &&
            other->key.about == row->key.about && take_if_due(linter, logger, other) && shown)
            logger->write(&other->finding, true);
}

static void log_end(const struct logger *logger, struct table_row *row)
{
    char buffer[sizeof(row->finding.cost) + 32];
    struct text words = TEXT_IN(buffer);
    text_addf(&words, "%s has ended: %s", row->finding.rule->name, row->finding.cost);
    row->has_ended = false;
    if (!row->suppression && row->finding.severity >= logger->level)
        logger->write_remark(buffer);
}

void log_new_findings(struct linter *linter, struct logger *logger)
{
    if (!linter->findings.news && !linter->is_over)
        return;
    sort_and_suppress(linter, logger);
    linter->findings.news = false;
    for (struct table_row *row = linter->findings.rows; row; row = row->hh.next) {
        if (take_if_due(linter, logger, row))
            log_with_related(linter, logger, row);
        if (row->has_ended)
            log_end(logger, row);
        if (row->hang_news && !row->suppression)
            logger->notify(&row->finding, row->hang_news == HANG_ENDED);
        row->hang_news = HANG_AS_BEFORE;
    }
}
