/*
 * Finds out whom a job's ranks wait for. Collectives keep them in step, so a rank's own time and
 * its time in collectives add up to the same in all, and the rank with the most of its own is late.
 * Only lengths of time are compared, and never moments.
 */
#pragma once

#include "analysis/rules/job_case.h"

/* Sorts the ranks by their own time, the most first, and fills in the rest of the case. */
void lateness_find(struct job_case *job);
