/* What only a reader can know of a report: that its process has died since. */
#pragma once

#include "analysis/merge/value.h"

bool is_of_this_host(const json_t *process);
bool is_running_here(const json_t *process);
/* For a process's own report. A lack of memory that was its last news becomes an error. */
void judge_death(json_t *report);
