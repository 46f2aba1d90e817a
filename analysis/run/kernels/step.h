/* The program's step: the cycle in which its kernels are launched, and how long that takes. */
#pragma once

#include "analysis/run/run.h"

/* All zero unless one cycle holds a third of some GPU's launches. A span of the run has none. */
struct step step_of_run(const struct run *run);
/* Tells the GPU's step_times what a step is. It needs more stack than a host's thread may have. */
void step_follow(const struct run *run, struct gpu_watch *gpu);
/* Those that make their step take twice as long as usual, or more. */
struct stalls stalls_of_run(const struct run *run);
