/* Reads files on several threads, and merges them in their order, so the result is always the same.
 */
#pragma once

#include "analysis/merge/places/binaries.h"

/* Files that cannot be merged are listed in the result's `unreadable`. load.h explains `run`. */
json_t *gather_reports(const json_t *files, const char *run, struct binaries *binaries);
