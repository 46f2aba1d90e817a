/* A suppression file: lines of `rule:glob`, where the rule may be `*`. */
#pragma once

#include "analysis/core/rules.h"

enum {
    MAX_SUPPRESSION_BYTES = 1 << 20
};

struct suppression {
    int line;
    char *text; /* the whole line, trimmed */
    const char *glob;
    rule_set rules;
    uint64_t hits; /* for the caller to count */
};

/* All zero suppresses nothing. */
struct suppressions {
    struct suppression *list;
    size_t count;
};

/* A bad line is left out, and gets a line in `complaints` that may need escaping. */
void suppressions_parse(struct suppressions *suppressions, const char *bytes, size_t length,
                        struct text *complaints);
/* The first line for `rule` whose glob matches `name`, or its last path component; or NULL. */
struct suppression *suppressions_match(const struct suppressions *suppressions, enum rule rule,
                                       const char *name);
void suppressions_free(struct suppressions *suppressions);
