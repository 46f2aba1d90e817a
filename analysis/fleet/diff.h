/* What changed between two merged reports, leaving out what timing or addresses could explain. */
#pragma once

#include "analysis/fleet/screen.h"
#include "analysis/fleet/value.h"

/* The names of the lists in the result. */
#define WORSE "worse"
#define BETTER "better"
#define CHANGED "changed"
#define UNCERTAIN "uncertain"

struct comparison {
    const json_t *old, *new;
    json_t *result;
};

/* docs/reports.md describes the result. */
json_t *diff_reports(const json_t *old, const json_t *new);
void diff_write_text(struct screen *screen, const json_t *result);

/* The parts. diff_add takes `before` and `after`, which may be NULL, and returns the change. */
json_t *diff_add(const struct comparison *comparison, const char *list, const char *what,
                 json_t *before, json_t *after);
void diff_kernels(const struct comparison *comparison);
void diff_findings(const struct comparison *comparison);
/* `amount` over the report's processes, so that a job can be compared with a larger one. */
double per_process(const json_t *report, double amount);
