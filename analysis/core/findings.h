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
    enum severity logged; /* a finding is logged again only if it becomes graver */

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
/* Puts the table in order: gravest first, then the most frequent. */
void findings_sort(struct findings *findings);
