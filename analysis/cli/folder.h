/* The folder in which the processes of one run leave their reports. */
#pragma once

#include "analysis/merge/value.h"

struct folder {
    struct text path; /* absolute; it ends before the first part with %p, %h or %r */
    struct text glob; /* matches every folder that the shim can make of the whole */
    bool temporary;
};

/* Sets WARPLINT_DIR, or complains. `given` is NULL for a new temporary folder. */
bool folder_choose(struct folder *folder, const char *given);
/* `pattern` is an absolute WARPLINT_DIR. */
struct folder folder_of_pattern(const char *pattern);
/* The reports in it that are not in `seen`, which gains them. */
json_t *folder_new_reports(const struct folder *folder, json_t *seen);
/* Cuts an absolute path back to the part that exists. */
char *nearest_existing(char *path);
/* The errno with which a report, or an empty mark, could not be written there now; or 0. */
int folder_try_writing(const struct folder *folder, bool is_mark);
/* For the processes of a merged report, once they have all ended. */
void folder_remove_unfinished(const json_t *processes);
void folder_free(struct folder *folder);
