/*
 * Tells `warplint run` of new warnings and errors, so that it can say each once for a whole job.
 * A notice is a small file in a folder that `run` makes near the reports. Where that folder is
 * not to be seen, as on a node with a disk of its own, nobody is listening.
 */
#pragma once

#include "analysis/findings/finding.h"
#include "analysis/run/process.h"
#include "shim/process/settings.h"

/* `report_path` is NULL if there is no report, and must last otherwise. */
void notices_start(const struct settings *settings, const struct process *process,
                   const char *report_path);
/* These two are a logger's `notify` and `write`. The second keeps the words for the log. */
void notices_add(const struct finding *finding, bool has_ended);
void notices_hold_back(const struct finding *finding, bool related);
/* If `run` cannot be told, what was held back goes to the log after all. */
void notices_send(void);
