/* The user's source for the page, with the GPU's busy and idle time beside each line. */
#pragma once

#include "analysis/merge/value.h"

/*
 * A new array of {file, is_newer, lines}, the file with the most time first. A line is {line, text,
 * busy_ns, idle_ns}, and only those near one with some time are there. `root` is as for
 * sources_open.
 */
json_t *listings_of(const json_t *report, const char *root);
