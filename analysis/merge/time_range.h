/* A part of a run, by the clock. */
#pragma once

#include "analysis/merge/value.h"

/* Times are in nanoseconds since 1970. */
struct time_range {
    uint64_t since, until;
    /* These say what the reports so far have. They start at 0. */
    uint64_t first, last;
    uint64_t longest_cut_ns; /* the longest period that lies partly outside */
};

/*
 * The account of one process's `time` within the range, as a new object; NULL if it has no period
 * there. It has `launches`, and `idle_lines` as its periods do, the heaviest first.
 */
json_t *time_within(const json_t *time, struct time_range *range);
/* Leaves a report, and its `processes` as processes_of gives them, with what lies in the range. */
void narrow_report(json_t *report, const json_t *processes, struct time_range *range);
/* Says in a merged report which part of the run it is. */
void note_range(json_t *report, const struct time_range *range);
