/* The two ways to show a job: in a terminal until the user quits, or once as text. */
#pragma once

#include "analysis/formats/screen.h"
#include "analysis/top/files.h"

/* On success a thread may still be reading, so the caller is to leave by _exit. */
bool show_live(struct source source, struct suppressions *suppressions, struct text *why);
/* Adds to `screen->out`. False if there is no report that can be read. */
bool show_once(struct source source, struct suppressions *suppressions, struct screen *screen,
               int height);
