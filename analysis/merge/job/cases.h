/* Reads one job of a merged report into the case that the rules about jobs look at. */
#pragma once

#include "analysis/merge/job/jobs.h"
#include "analysis/rules/job_case.h"

/* `rows` are the report's collectives that belong to the job. The case points into the report. */
struct job_case case_of_job(const struct jobs *jobs, const struct job *job, const json_t *rows);
void case_free(struct job_case *job);
/* COLLECTIVE_KIND_COUNT for a kind of a later version. */
enum collective_kind kind_of_collective(const json_t *row);
