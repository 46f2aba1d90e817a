/* The title of every page, and the pages that the user opens: a rank, a finding and the help. */
#pragma once

#include "analysis/top/cursor.h"

/* One line. `view` may be NULL. */
void title_write(struct screen *screen, const char *job, const json_t *view);
/* All of it, however long. */
void page_write(struct screen *screen, const struct cursor *cursor);
