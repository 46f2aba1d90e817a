/* Runs the rules about whole jobs, and adds their findings to the merged report. */
#pragma once

#include "analysis/merge/job/jobs.h"

/* A job that has a process which is `stuck` is not judged. */
void add_job_findings(json_t *report, const struct jobs *jobs, const bool *stuck);
/*
 * A late rank's own finding is about the same time as the straggler's, which takes over its gain
 * and its fix. This comes after the suppressions, and needs the places resolved.
 */
void settle_job_findings(json_t *report);
/* It is a straggler, and its processes are the late ones. */
bool names_late_ranks(const json_t *finding);
