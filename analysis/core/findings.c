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

struct finding *findings_raise(struct findings *findings, const struct verdict *verdict,
                               const void *subject, uint64_t detail, const struct example *example)
{
    if (findings->disabled >> verdict->rule & 1)
        return NULL;
    struct finding_key key = {verdict->rule, subject, detail};
    struct finding *finding;
    HASH_FIND_KEY(findings->table, &key, finding);
    if (!finding && has_room(findings, verdict->severity))
        finding = add(findings, &key);
    if (!finding) {
        findings->dropped++;
    } else if (verdict->severity > finding->verdict.severity) {
        finding->verdict = *verdict;
        finding->example = *example;
        findings->news = true;
    }
    return finding;
}

static int gravest_first(const struct finding *a, const struct finding *b)
{
    if (a->verdict.severity != b->verdict.severity)
        return a->verdict.severity > b->verdict.severity ? -1 : 1;
    return (a->count < b->count) - (a->count > b->count);
}

void findings_sort(struct findings *findings)
{
    HASH_SORT(findings->table, gravest_first);
}
