/* Reports that point into source files, for the formats that read those. */
#pragma once

#include "tests/analysis/merge/made_reports.h"

/* A name for a kernel, a range or a file. It has no slash, and no apostrophe for the shell. */
#define MARKUP "<img src=x onerror=alert(1)>\"[a](b) {0} *c* `d` %41#?:\\"

/*
 * Starts a script in a new repository, with a train.py whose line N is `step(N)`.
 * `waits_at FILE LINE...` then prints a report with a finding at each of those lines.
 */
#define IN_REPOSITORY                                                                \
    MADE "mkdir -p repo/.git; cd repo; seq -f 'step(%g)' 50 >train.py\n"             \
         "quoted() { local s=${1//\\\\/\\\\\\\\}; echo \"${s//\\\"/\\\\\\\"}\"; }\n" \
         "waits_at() { local file=$(quoted \"$1\") line all; shift; for line; do\n"  \
         "    all+=,'" FINDING(                                                      \
             "hidden-sync", "warning",                                               \
             "~message~:~it waits~,~site~:{~call~:~cuMemcpy~,~python_line~:'$line"   \
             "',~python_file~:~'$file'~}") "'\n"                                     \
                                           "done; made findings=\"${all#,}\"; }\n"
