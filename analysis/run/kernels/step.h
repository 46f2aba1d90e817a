/* The program's step: the cycle in which its kernels are launched, and how long that takes. */
#pragma once

#include "analysis/run/run.h"

/* All zero unless one cycle holds a third of some GPU's launches. A span of the run has none. */
struct step step_of_run(const struct run *run);
/* The first launch after that drain has come. */
void step_add_drain(const struct run *run, struct gpu_watch *gpu, const struct drain *drain);
/* Those that make their step take twice as long as usual, or more. */
struct stalls stalls_of_run(const struct run *run);
