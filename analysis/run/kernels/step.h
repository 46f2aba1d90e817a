/* The program's step: the cycle in which its kernels are launched, and how long that takes. */
#pragma once

#include "analysis/run/run.h"

/* All zero unless one cycle holds a third of some GPU's launches. A span of the run has none. */
struct step step_of_run(const struct run *run);
/* Says how many kernels a step has so far, so that the next steps can be timed singly. */
void step_follow(struct run *run);
/* Those that make their step take twice as long as usual, or more. */
struct stalls stalls_of_run(const struct run *run);
