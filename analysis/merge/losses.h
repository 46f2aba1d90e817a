/* What a merged report is known to lack. A gate must not pass on such a report. */
#pragma once

#include "analysis/merge/value.h"

/* A line for each loss that may hide a finding of `severity` or a graver one. A new array. */
json_t *merged_losses(const json_t *report, enum severity severity);
bool merged_has_losses(const json_t *report, enum severity severity);
