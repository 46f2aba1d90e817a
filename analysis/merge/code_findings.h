/* Adds the findings that need a kernel's code to one process's report. */
#pragma once

#include "analysis/merge/launched_code.h"

/* `path` is the report's file. */
void add_code_findings(struct launched *launched, json_t *report, const char *path);

/* A member that the merge gives a report: the time of the kernels that it has left out of it. */
#define REPEATED_KERNELS_NS "repeated_kernels_ns"
