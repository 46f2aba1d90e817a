/* Times by the clock, as people type them. */
#pragma once

#include "analysis/merge/time_range.h"

#define TIME_FORMS "03:12, 2027-01-31 03:12:30, or 10m, 2h or 3d for so long ago"

/* Either end may be NULL or empty. It complains in the name of `options` if one is wrong. */
bool range_read(const char *options, const char *since, const char *until,
                struct time_range *range);
/* The same for "SINCE..UNTIL". */
bool range_read_pair(const char *option, const char *pair, struct time_range *range);
/* Says what the reports do cover, and returns EXIT_USAGE. */
int refuse_empty_range(const struct time_range *range);
