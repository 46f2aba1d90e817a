/* From the times at which a window's work ended to its durations and delays. */
#pragma once

#include "analysis/gpu/delays.h"
#include "analysis/run/run.h"

/* Shows the window, if one is open, to `judge`, and moves on to the next generation. */
void window_finish(struct run *run, const struct work_end work_ends[WINDOW_MARKERS],
                   void (*judge)(void *data, const struct stream_case *one), void *data);
