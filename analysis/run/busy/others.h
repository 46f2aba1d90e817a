/*
 * Processes that share a GPU take turns on it, and a turn lengthens whatever kernel it interrupts.
 * A kernel whose work is fixed by its shape has no other reason to take milliseconds longer.
 */
#pragma once

#include "analysis/run/run.h"

/* Of the time in which the GPU had work of this process's, 0..1. It is 0 without clear evidence. */
double share_of_others(const struct run *run, const struct gpu_watch *gpu);
