/* Finds this user's running jobs on this host. */
#pragma once

#include "analysis/merge/value.h"

/*
 * A new object. Each key is the WARPLINT_DIR of processes that have loaded both the shim and CUDA,
 * made absolute, and has their {program, count}.
 */
json_t *jobs_running(void);
