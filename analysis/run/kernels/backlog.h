/*
 * The GPU falls behind its host only by kernels that outlast the issuing of a launch. So it is for
 * those that the host waits, even in a loop whose other launches leave the GPU time to spare.
 */
#pragma once

#include "analysis/run/kernels/grid_groups.h"

/* Call it once the account and the estimates are up to date. */
void backlog_refresh(struct run *run);
/* The share of the group's time that the host has waited for as a backlog. */
double backlog_share_of(const struct gpu_account *gpu, const struct grid_group *group);
