/* Verdicts, each kept once and counted after that. */
#pragma once

#include "analysis/core/catalog.h"
#include "analysis/core/rules.h"

enum {
    MAX_FINDINGS = 2048
};

struct finding {
    UT_hash_handle hh;
    struct finding_key {
        uintptr_t rule;
        const void *subject; /* what makes two findings of a rule the same: a symbol, say */
        uint64_t detail;
    } key;
    struct verdict verdict;
    uint64_t count;
    uint64_t time_ns; /* at stake, estimated; 0 if unknown */
    bool suppression_checked;
    struct suppression *suppression;
    enum severity logged; /* a finding is logged again only if it becomes graver */

    /* For the review, which decides whether a proposal becomes a warning. */
    enum severity proposed;            /* SEVERITY_NONE for a finding that was raised outright */
    uint64_t cases, first_at, last_at; /* of those as grave as the proposal */
    uint64_t uses_then;                /* of its kernel's symbol, at its last case */
    uint64_t timed_launches, windows;
    double kernel_ns;

    /* The gravest case, or the first among equals. Each pointer may be NULL. */
    struct example {
        struct kernel *kernel;
        const struct site *site;
        struct dim grid, block;
        uint32_t dynamic_shared;
    } example;
};

struct findings {
    struct finding *table;
    rule_set disabled;
    uint64_t dropped;
    bool news; /* some finding is graver than it was when last logged */
};

/* The finding to count this case under; NULL if the rule is disabled or the table is full. */
struct finding *findings_raise(struct findings *findings, const struct verdict *verdict,
                               const void *subject, uint64_t detail, const struct example *example);
/* The same, but the finding is a note until findings_promote makes it a warning. */
struct finding *findings_propose(struct findings *findings, const struct verdict *verdict,
                                 const void *subject, uint64_t detail,
                                 const struct example *example);
void findings_promote(struct findings *findings, struct finding *finding);
/* For a finding that is worked out afresh from totals: the new words and figures replace the old.
 */
void findings_restate(struct findings *findings, const struct verdict *verdict, const void *subject,
                      const struct example *example, uint64_t count, uint64_t time_ns);
/* Puts the table in order: gravest first, then by time at stake, then the most frequent. */
void findings_sort(struct findings *findings);
