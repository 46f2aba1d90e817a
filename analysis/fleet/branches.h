/* Adds the findings that need a kernel's code to one process's report. */
#pragma once

#include "analysis/ptx/launched.h"

/* `path` is the report's file. */
void branches_add(struct launched *launched, json_t *report, const char *path);
