/* Which findings reach the log: once each, worst first, a kernel's together, and not too many. */
#pragma once

#include "analysis/core/ledger.h"

/* Takes over the path of the suppression file, which may be empty. */
void announce_start(enum severity level, struct text suppressions_path);
/* Reads that file, the first time. The ledger must not be open. */
void announce_load_suppressions(void);
void announce_findings(struct ledger *ledger, bool last);
/* Readies the findings and the suppressions' hits for a report or a summary. */
void announce_sort_and_count(struct ledger *ledger);
