/* The log: entries are gathered in the chosen format, and written in one go. For the helper only.
 */
#pragma once

#include "analysis/report/log_text.h"

/* Takes over `path`, which is empty for stderr. */
void log_start(struct text path, bool json, const struct process *process);
/* Something about warplint itself, in text that is already safe for a terminal. */
void log_complaint(const char *complaint);
/* One for each line of `lines`, which is emptied. */
void log_complaints(const char *prefix, struct text *lines);
void log_failure(const char *what, const char *path, int error, const char *consequence);
/* A related one continues the message before it. */
void log_finding(const struct finding *finding, bool related);
/* Whole lines, for a log that is text. */
void log_text(const struct text *lines);
void log_launch(const struct launch_line *line);
void log_summary(const struct linter *linter, const char *report_path);
void log_write(void);
