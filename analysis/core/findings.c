#include "analysis/core/findings.h"

#include <stdlib.h>

/* Notes must not crowd out what matters, so the end of the table is kept for graver findings. */
static bool has_room(const struct findings *findings, enum severity severity)
{
    return HASH_COUNT(findings->table) <
           (severity > SEVERITY_NOTE ? MAX_FINDINGS : MAX_FINDINGS * 3 / 4);
}

static struct finding *add(struct findings *findings, const struct finding_key *key)
{
    struct finding *finding = calloc(1, sizeof(*finding));
    if (!finding)
        return NULL;
    finding->key = *key;
    HASH_ADD_KEY(findings->table, finding);
    if (HASH_HOLDS(finding))
        return finding;
    free(finding);
    return NULL;
}

static struct finding *find_or_add(struct findings *findings, const struct verdict *verdict,
                                   const void *subject, uint64_t detail)
{
    if (findings->disabled >> verdict->rule & 1)
        return NULL;
    struct finding_key key = {verdict->rule, subject, detail};
    struct finding *finding;
    HASH_FIND_KEY(findings->table, &key, finding);
    if (!finding && has_room(findings, verdict->severity))
        finding = add(findings, &key);
    findings->dropped += !finding;
    return finding;
}

/* Takes the verdict's words, but never lowers the severity. */
static void reword(struct findings *findings, struct finding *finding,
                   const struct verdict *verdict, enum severity severity,
                   const struct example *example)
{
    findings->news |= severity > finding->verdict.severity;
    severity = severity > finding->verdict.severity ? severity : finding->verdict.severity;
    finding->verdict = *verdict;
    finding->verdict.severity = severity;
    finding->example = *example;
    finding->suppression_checked = false;
}

struct finding *findings_raise(struct findings *findings, const struct verdict *verdict,
                               const void *subject, uint64_t detail, const struct example *example)
{
    struct finding *finding = find_or_add(findings, verdict, subject, detail);
    if (finding && verdict->severity > finding->verdict.severity)
        reword(findings, finding, verdict, verdict->severity, example);
    return finding;
}

struct finding *findings_propose(struct findings *findings, const struct verdict *verdict,
                                 const void *subject, uint64_t detail,
                                 const struct example *example)
{
    struct finding *finding = find_or_add(findings, verdict, subject, detail);
    if (finding && verdict->severity > finding->proposed) {
        finding->proposed = verdict->severity;
        finding->cases = 0;
        reword(findings, finding, verdict, SEVERITY_NOTE, example);
    }
    return finding;
}

void findings_promote(struct findings *findings, struct finding *finding)
{
    findings->news |= finding->verdict.severity < SEVERITY_WARNING;
    finding->verdict.severity = SEVERITY_WARNING;
}

void findings_restate(struct findings *findings, const struct verdict *verdict, const void *subject,
                      const struct example *example, uint64_t count, uint64_t time_ns)
{
    struct finding *finding = find_or_add(findings, verdict, subject, 0);
    if (!finding)
        return;
    reword(findings, finding, verdict, verdict->severity, example);
    finding->count = count;
    finding->time_ns = time_ns;
}

static int gravest_first(const struct finding *a, const struct finding *b)
{
    if (a->verdict.severity != b->verdict.severity)
        return a->verdict.severity > b->verdict.severity ? -1 : 1;
    if (a->time_ns != b->time_ns)
        return a->time_ns > b->time_ns ? -1 : 1;
    return (a->count < b->count) - (a->count > b->count);
}

void findings_sort(struct findings *findings)
{
    HASH_SORT(findings->table, gravest_first);
}
