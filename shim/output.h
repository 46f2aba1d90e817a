/* Decides what goes to the log and the report, and when. */
#pragma once

#include "analysis/report/report.h"
#include "shim/settings.h"

enum update {
    UPDATE_ROUTINE,
    UPDATE_NOW,  /* the host may be about to die */
    UPDATE_LAST, /* it is exiting */
};

/* Relative paths are taken from `directory`. Takes over `complaints`. */
void output_start(const struct settings *settings, const struct process *process,
                  const char *directory, struct text complaints);
/* One thread at a time. Returns how many events there have been since the last time. */
uint64_t output_update(enum update update);
