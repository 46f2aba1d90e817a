/* A loop of the user's that runs elementwise operators on one tensor after another. */
#pragma once

#include "analysis/run/run.h"

/* Looks for the one with the most launches. One that has been found stays, so that its finding
 * does. */
void tensor_loop_refresh(struct run *run);
