/* Shows faults, hangs and failed calls to the rules. */
#pragma once

#include "analysis/pipeline/linter.h"

/*
 * Takes over the failure's details. Failures with the same `about` are one finding, which keeps the
 * words of the latest. Returns whether it is the first.
 */
bool linter_add_failure(struct linter *linter, struct failure *failure, const void *about);
/* The hang of that `about` is over. */
void linter_end_hang(struct linter *linter, const void *about, uint64_t ns);
/* A failed call after which a finished program did nothing was not handled. */
void judge_failed_calls(struct linter *linter);
/* A failure carries no time, so it gets that of the first judgement after it. */
void date_failures(struct linter *linter);
