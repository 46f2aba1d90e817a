/* The tracks of one process. `time` is its account. */
#pragma once

#include "analysis/formats/trace/events.h"

void trace_gpus(struct group *group, const json_t *time);
void trace_ranges(struct group *group, const json_t *time);
void trace_windows(struct group *group, const json_t *time);
