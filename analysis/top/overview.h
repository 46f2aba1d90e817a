/* The first page: a summary of the job, and a part of each of its lists. */
#pragma once

#include "analysis/top/cursor.h"

/* It takes at most `height` lines if it can. Returns the line of the chosen row, or -1. */
int overview_write(struct screen *screen, struct cursor *cursor, int height);
