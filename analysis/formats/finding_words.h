/* A finding, and what a report could not check, in plain lines for other tools to show. */
#pragma once

#include "analysis/merge/value.h"

/* The kernel or the call that it is about, with the launch's shape; nothing if there is neither. */
void add_subject(struct text *out, const json_t *finding);
/* "seen 50 times, in ranks 0-3" */
void add_occurrences(struct text *out, const json_t *finding);
/*
 * A new list of at most `most` findings, without the notes about libraries' kernels unless those
 * are wanted. `left_out` gets a sentence for each kind that is missing, suppressed ones included.
 */
json_t *findings_to_show(const json_t *report, bool notes_in_full, size_t most, json_t *left_out);
/* A new list of sentences: the gaps, and the processes and files that are missing or unfinished. */
json_t *not_checked_in(const json_t *report);
