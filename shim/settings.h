/* The WARPLINT variables. A bad value gets one line of complaint and the default. */
#pragma once

#include <limits.h>

#include "analysis/core/rules.h"
#include "analysis/core/thresholds.h"

struct settings {
    const char *dir; /* NULL: no reports */
    const char *log; /* NULL: stderr */
    const char *suppress;
    bool json;
    bool timing;
    struct thresholds thresholds;
    enum severity level;
    bool log_launches;
    rule_set disabled;
};

bool settings_switched_on(void);
/* The paths point into the environment. Complaints are appended, one a line. */
void settings_read(struct settings *settings, struct text *complaints);
