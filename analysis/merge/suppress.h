/* Suppression files and the merged report, which knows source lines that the shim cannot see. */
#pragma once

#include "analysis/merge/value.h"
#include "analysis/pipeline/suppressions.h"

/* Takes out the findings that match, and adds their counts to the report's `suppressions`. */
void suppress_findings(json_t *report, struct suppressions *suppressions);
/* The lines that were in force when the report was written or loaded. */
void suppressions_of_report(struct suppressions *suppressions, const json_t *report);
bool is_suppressed_for_kernel(const struct suppressions *suppressions, const char *rule,
                              const json_t *kernel);
/*
 * Adds a line, as narrow as it can be, for each finding of severity `least` or graver that the
 * lines already in `file` do not match. Those that they match are taken out of the report.
 */
/* Returns how many failures got no line, because any would also accept other failures. */
size_t add_suppressions(struct text *file, json_t *report, enum severity least);
