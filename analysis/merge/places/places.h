/* Picks the user's own line out of a call site's frames. */
#pragma once

#include "analysis/merge/places/binaries.h"

/*
 * Gives the site at `key` of a kernel or finding `source_file` and `source_line`, or else
 * `function` and `function_library`, `unresolved`, or all three; and `place`, the words to show.
 */
void place_resolve(struct binaries *binaries, json_t *row, const char *key);
/* What makes two resolved sites the same site. */
void place_add_key(struct text *key, const json_t *site);
/* Gives a native row of `stacks` its lines, if its file is there to ask. */
void place_resolve_frame(struct binaries *binaries, json_t *frame);
