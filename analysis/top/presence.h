/* What this host can tell of the process that wrote a report. */
#pragma once

#include "analysis/merge/value.h"

enum presence {
    PRESENCE_UNKNOWN, /* as for any process of another host */
    PRESENCE_ALIVE,
    PRESENCE_STOPPED,
    PRESENCE_GONE,
};

enum presence presence_of(const json_t *process);
uint64_t epoch_now(void);
/* Since the machine started, so it never jumps. */
uint64_t uptime_now(void);
