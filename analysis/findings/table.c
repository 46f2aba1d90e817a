#include "analysis/findings/table.h"

#include <stdlib.h>

static struct table_row *add(struct findings *findings, const struct finding_key *key)
{
    struct table_row *row = calloc(1, sizeof(*row));
    if (!row)
        return NULL;
    row->key = *key;
    HASH_ADD_KEY(findings->rows, row);
    if (HASH_HOLDS(row))
        return row;
    free(row);
    return NULL;
}

/* What a row is worth when the table is full. */
enum worth {
    WORTH_A_NOTE,
    WORTH_WATCHING, /* it becomes a warning if it turns out to cost enough */
    WORTH_A_WARNING,
};

static enum worth worth_of(const struct finding *finding, enum severity proposed, bool is_settled)
{
    const struct kernel *kernel = finding->subject.kernel;
    if (proposed == SEVERITY_ERROR || (is_settled && finding->severity >= SEVERITY_WARNING))
        return WORTH_A_WARNING;
    if (kernel && kernel->owner)
        return WORTH_A_NOTE;
    if (proposed < SEVERITY_WARNING)
        return finding->concern == CONCERN_SERIAL ? WORTH_WATCHING : WORTH_A_NOTE;
    return finding->concern == CONCERN_SHAPE ? WORTH_A_WARNING : WORTH_WATCHING;
}

static enum worth worth_of_row(const struct table_row *row)
{
    return worth_of(&row->finding, row->proposed, true);
}

static void remove_row(struct findings *findings, struct table_row *row)
{
    for (struct launch_evidence *next; row->launches; row->launches = next) {
        next = row->launches->next;
        free(row->launches);
    }
    free(row->details);
    HASH_DEL(findings->rows, row); // NOLINT(clang-analyzer-*): the table holds it
    free(row);
}

static void count_dropped(struct findings *findings, enum worth worth)
{
    findings->dropped[worth == WORTH_A_NOTE ? SEVERITY_NOTE : SEVERITY_WARNING]++;
}

/* Drops the least important row, if that is worth less than `worth`. */
static bool make_room(struct findings *findings, enum worth worth)
{
    if (HASH_COUNT(findings->rows) - findings->error_count < MAX_FINDINGS)
        return true;
    if ((int)worth <= findings->least_worth)
        return false;
    struct table_row *least = findings->rows;
    for (struct table_row *row = least; row; row = row->hh.next)
        if (worth_of_row(row) < worth_of_row(least) ||
            (worth_of_row(row) == worth_of_row(least) &&
             row->finding.time_ns <= least->finding.time_ns))
            least = row;
    findings->least_worth = (int)worth_of_row(least);
    if (worth_of_row(least) >= worth)
        return false;
    count_dropped(findings, worth_of_row(least));
    remove_row(findings, least);
    return true;
}

struct table_row *findings_row(struct findings *findings, const struct finding *finding,
                               const void *about, bool is_settled)
{
    const char *cause = finding->cause ? finding->cause : "";
    struct finding_key key = {finding->rule, about, hash_bytes(cause, strlen(cause))};
    bool is_error = finding->severity == SEVERITY_ERROR;
    struct table_row *row;
    HASH_FIND_KEY(findings->rows, &key, row);
    if (row || finding->severity == SEVERITY_NONE)
        return row;
    enum worth worth = worth_of(finding, finding->severity, is_settled);
    if (is_error ? findings->error_count < MAX_ERRORS : make_room(findings, worth))
        row = add(findings, &key);
    findings->error_count += row && is_error;
    if (!row && is_error)
        findings->dropped[SEVERITY_ERROR]++;
    else if (!row)
        count_dropped(findings, worth);
    return row;
}

void findings_reword(struct findings *findings, struct table_row *row,
                     const struct finding *finding, enum severity severity)
{
    enum severity before = row->finding.severity;
    uint64_t count = row->finding.count;
    uint64_t time_ns = row->finding.time_ns;
    struct gain gain = row->finding.gain;
    findings->news |= severity > before;
    row->suppression_checked &= row->finding.subject.kernel == finding->subject.kernel &&
                                row->finding.subject.site == finding->subject.site &&
                                row->finding.subject.from == finding->subject.from &&
                                row->finding.subject.to == finding->subject.to;
    row->finding = *finding;
    row->finding.severity = severity > before ? severity : before;
    row->finding.count = count;
    row->finding.time_ns = time_ns;
    row->finding.gain = gain;
}

void findings_propose(struct findings *findings, struct table_row *row,
                      const struct finding *finding)
{
    if (finding->severity <= row->proposed)
        return;
    row->proposed = finding->severity;
    findings_reword(findings, row, finding, SEVERITY_NOTE);
}

void findings_promote(struct findings *findings, struct table_row *row)
{
    findings->news |= row->finding.severity < SEVERITY_WARNING;
    row->finding.severity = SEVERITY_WARNING;
}

void findings_restate(struct findings *findings, struct table_row *row,
                      const struct finding *finding)
{
    findings_reword(findings, row, finding, finding->severity);
    row->finding.count = finding->count;
    row->finding.time_ns = finding->time_ns;
    row->finding.gain = finding->gain;
}

void findings_conclude(struct findings *findings, struct table_row *row,
                       const struct finding *finding)
{
    if (finding->severity == SEVERITY_NONE && row->finding.severity == SEVERITY_NOTE)
        remove_row(findings, row);
    else
        findings_restate(findings, row, finding);
}

bool findings_count(struct findings *findings, const struct finding *finding, const void *about)
{
    struct table_row *row = findings_row(findings, finding, about, true);
    if (row && finding->severity > row->finding.severity)
        findings_reword(findings, row, finding, finding->severity);
    return row && row->finding.count++ == 0;
}

struct table_row *findings_add_copy(struct findings *findings, const struct table_row *row)
{
    struct table_row *copy = add(findings, &row->key);
    if (!copy)
        return NULL;
    UT_hash_handle handle = copy->hh;
    *copy = *row;
    copy->hh = handle;
    copy->details = NULL;
    findings->error_count += row->finding.severity == SEVERITY_ERROR;
    for (struct launch_evidence **link = &copy->launches; *link; link = &(*link)->next) {
        const struct launch_evidence *shared = *link;
        if (!(*link = malloc(sizeof(**link))))
            return NULL;
        **link = *shared;
    }
    return copy;
}

void findings_free(struct findings *findings)
{
    for (struct table_row *next, *row = findings->rows; row; row = next) {
        next = row->hh.next;
        remove_row(findings, row);
    }
}

static int gravest_first(const struct table_row *first, const struct table_row *second)
{
    const struct finding *a = &first->finding;
    const struct finding *b = &second->finding;
    if (a->severity != b->severity)
        return a->severity > b->severity ? -1 : 1;
    if (a->gain.ns != b->gain.ns)
        return a->gain.ns > b->gain.ns ? -1 : 1;
    if (a->time_ns != b->time_ns)
        return a->time_ns > b->time_ns ? -1 : 1;
    return (a->count < b->count) - (a->count > b->count);
}

void findings_sort(struct findings *findings)
{
    HASH_SORT(findings->rows, gravest_first);
}
