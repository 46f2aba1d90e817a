/* Reads files on several threads, and merges them in their order, so the result is always the same.
 */
#pragma once

#include "analysis/merge/places/binaries.h"
#include "analysis/merge/time_range.h"

/* If it is set, it is called after each file, by one thread at a time. */
extern void (*on_gathered)(size_t done, size_t count);

/* Either may be NULL. */
struct selection {
    const char *run; /* reports that carry the mark of another `warplint run` are passed over */
    struct time_range *range;
};

/* Files that cannot be merged are listed in the result's `unreadable`. */
json_t *gather_reports(const json_t *files, struct selection selection, struct binaries *binaries);
