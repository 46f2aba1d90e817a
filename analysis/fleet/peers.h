/* Compares the ranks of a job, so that the one that differs stands out. */
#pragma once

#include "analysis/fleet/value.h"

/*
 * Gives each finding and kernel `process_count`, `ranks` and `stands_out`, each process its
 * `differences`, and the report `missing_ranks`.
 */
void peers_compare(json_t *report);
/* By job, rank, host and pid. */
int process_order(const json_t *a, const json_t *b);
