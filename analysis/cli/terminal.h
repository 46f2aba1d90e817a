/* What goes to stderr while something else is under way: a program's output, or a long merge. */
#pragma once

#include "analysis/formats/screen.h"

/* One line that starts with "warplint: ", and leaves a line that the program is writing whole. */
struct screen aside_begin(void);
void aside_end(struct screen *line);

/* A count of merged reports, which shows only on a terminal, and only after a second. */
void progress_begin(void);
void progress_end(void);
