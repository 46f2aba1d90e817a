/*
 * What the findings would be if the process ended now. A running process holds a warning back until
 * its fault has lasted, so this judges a copy of the linter, and the real one goes on as before.
 */
#pragma once

#include "analysis/pipeline/linter.h"

/* It shares most of its state with the linter, which must not change until snapshot_free. */
struct snapshot {
    struct linter linter;
    struct piece *pieces;
    bool is_flawed;
};

/* Both need a linter that has just been judged, and return NULL if memory is short. */
struct snapshot *snapshot_of_run(const struct linter *linter);
/*
 * As if the linter's span were the whole run. That holds for the findings, the kernels and the
 * totals of launches and time; the rest, such as the streams, is still the process's.
 */
struct snapshot *snapshot_of_span(const struct linter *linter);
void snapshot_free(struct snapshot *snapshot);
