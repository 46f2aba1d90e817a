/* The lines round each finding, for the page. */
#pragma once

#include "analysis/code/lexer.h"
#include "analysis/merge/value.h"

/*
 * Lists them in the page's `excerpts`, once for each place, and gives each of its findings the
 * numbers of its own, in `sources`. `root` is as for sources_open.
 */
void page_add_excerpts(json_t *page, const char *root);
/* The text of the first line that the finding points to, as a new string; NULL if there is none. */
json_t *line_of_source(const json_t *finding, const json_t *report, const char *root);
/* A line of a file, safe to show and not too long. */
json_t *shown_line(struct span line);
/* When the first of the report's processes began, in seconds since 1970; 0 if that is not known. */
uint64_t start_of_run(const json_t *report);
