/*
 * Follows the notices that a run's processes leave, which shim/output/notices.h describes. Their
 * reports change every two seconds, but a notice comes only with news, so a job of any size that
 * has none costs one look at an empty folder.
 */
#pragma once

#include <sys/types.h>

#include "analysis/cli/reporting.h"

struct follower {
    const char *reports;
    const struct showing *showing;
    struct text folder; /* of notices */
    pid_t pid;          /* -1 if there is no such process */
    int lifeline;       /* the process ends when this is closed */
};

/* Call it before the program starts. If it cannot listen, the processes log their own errors. */
struct follower follower_start(const char *reports, const char *mark,
                               const struct showing *showing);
/* Says what is left to say, and removes the folder of notices. */
void follower_stop(struct follower *follower);
