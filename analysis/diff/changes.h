/* The result of a comparison, as its parts build it. */
#pragma once

#include "analysis/merge/value.h"

/* The names of the lists in the result. */
#define WORSE "worse"
#define BETTER "better"
#define CHANGED "changed"
#define UNCERTAIN "uncertain"
#define TIMES "times"

struct comparison {
    const json_t *old, *new;
    json_t *result;
    json_t *excused; /* a set of kernels' names, whose use of resources is never worse */
};

/* Takes `before` and `after`, which may be NULL, and returns the change. */
json_t *diff_add(const struct comparison *comparison, const char *list, const char *what,
                 json_t *before, json_t *after);
/* Whether either run shared its GPU, so that its times may be those of other processes. */
bool gpu_was_shared(const json_t *one, const json_t *other);
/* `amount` over the report's processes, so that a job can be compared with a larger one. */
double per_process(const json_t *report, double amount);
