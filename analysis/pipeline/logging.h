/* Which findings reach the log: once each, worst first, a kernel's together, and not too many. */
#pragma once

#include "analysis/pipeline/linter.h"

struct logger {
    enum severity level;
    /* A related finding continues the message before it. */
    void (*write)(const struct finding *finding, bool related);
    void (*write_remark)(const char *words);
    /* As suppression_matching. It may let the linter gain events and errors meanwhile. */
    struct suppression *(*match)(const struct suppressions *suppressions, const struct rule *rule,
                                 const struct text *names);
    /* Hears of each new warning and error whatever the level, and as each hang begins and ends. */
    void (*notify)(const struct finding *finding, bool has_ended);
    int warnings;
};

/* Readies the findings and the suppressions' hits for a report or a summary. */
void sort_and_suppress(struct linter *linter, const struct logger *logger);
void log_new_findings(struct linter *linter, struct logger *logger);
