/*
 * The folders that hold the reports of runs which named none. They are warplint-HEX in TMPDIR, and
 * the Python package makes such folders too. A run locks its own for as long as it lasts.
 */
#pragma once

#include "analysis/base/text.h"

enum {
    USUAL_FOLDERS_KEPT = 10
};

/* Makes and locks one, and adds its absolute path. It complains if it cannot. */
bool temporary_make(struct text *path);
/* Removes this user's, apart from the `kept` newest and those in use. Returns how many went. */
size_t temporary_prune(size_t kept);
/* With all that it holds. */
void temporary_remove(const char *path);
/* Adds the working folder, with a slash, unless `path` is absolute. */
void add_working_folder(struct text *out, const char *path);
