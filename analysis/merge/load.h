/* From files to the merged report that every command and format works on. */
#pragma once

#include "analysis/merge/gather.h"
#include "analysis/pipeline/suppressions.h"

/* With the name of a list, the gap of a saved report that had no room for all of its rows. */
#define LEFT_OUT "left-out-"

/*
 * Merges `files`, which come from reports_list. Those that cannot be read are left out, and listed
 * in the result's `unreadable`. `binaries` is a folder to search for programs too, or NULL.
 */
json_t *load_merged(const json_t *files, struct selection selection, const char *binaries,
                    struct suppressions *suppressions);
/* Works out all that no single process could, for a report from merger_finish. */
void merged_complete(json_t *report, struct binaries *binaries, struct suppressions *suppressions);
/* Why the report shows too little to call the run clean, or NULL. */
const char *merged_blindness(const json_t *report);
/* False also for a run that was too short for any poll. */
bool merged_has_account(const json_t *report);
bool merged_has_gap(const json_t *report, enum gap gap);
uint64_t merged_kernels_left_out(const json_t *report);
uint64_t merged_count_findings(const json_t *report, enum severity severity);
/* Adds up `field` over the kinds of synchronisation. */
uint64_t merged_sum_syncs(const json_t *report, const char *field);
/* The configuration with the most launches, or NULL. */
json_t *kernel_usual_configuration(const json_t *kernel);
