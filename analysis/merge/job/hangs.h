/* When ranks are stuck in a collective, says which one that is, and names those that are not. */
#pragma once

#include "analysis/merge/job/jobs.h"

/* By process. The caller frees it. */
bool *stuck_processes(const json_t *report);
void name_absent_ranks(json_t *report, const struct jobs *jobs, const bool *stuck);
