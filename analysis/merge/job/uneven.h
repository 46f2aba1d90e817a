/* Compares the work that the ranks of a communicator launched before the same collectives. */
#pragma once

#include "analysis/merge/job/jobs.h"

/* By how much the most work usually exceeds the mean, from 0. It is 0 if one rank always has it. */
double uneven_share_of(const struct jobs *jobs, const struct job *job);
