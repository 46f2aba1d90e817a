/* What changed between two merged reports, leaving out what timing or addresses could explain. */
#pragma once

#include "analysis/diff/changes.h"

/* docs/formats.md describes the result. */
json_t *diff_reports(const json_t *old, const json_t *new);
/* Whether a row of the result's times has risen by over `percent`, and beyond doubt. */
bool diff_is_slower(const json_t *timing, double percent);
/* Adds those that have to what is worse. Returns how many times were sure enough to judge. */
size_t diff_gate_times(json_t *result, double percent);

/* Its parts, each in a file of its name. */
void diff_kernels(const struct comparison *comparison);
void diff_findings(const struct comparison *comparison);
void diff_times(const struct comparison *comparison);
