/* The lines round each finding, for the page. */
#pragma once

#include "analysis/merge/value.h"

/*
 * Lists them in the page's `excerpts`, once for each place, and gives each of its findings the
 * numbers of its own, in `sources`. `root` is as for sources_open.
 */
void page_add_excerpts(json_t *page, const char *root);
