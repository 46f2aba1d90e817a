/* The WARPLINT variables. A bad value gets one line of complaint and the default. */
#pragma once

#include <limits.h>

#include "analysis/rules/list.h"

struct settings {
    struct text dir; /* empty: no reports */
    struct text log; /* empty: stderr */
    struct text suppress;
    bool records;
    bool json;
    bool timing, stacks, counters, trace_faults, graph_stamps;
    struct rule_options rules;
    enum severity level;
    bool log_launches;
    bool leaves_summary; /* to `warplint run`, which reads the report */
};

bool settings_switched_on(void);
/*  Complaints are appended, one a line. */
void settings_read(struct settings *settings, struct text *complaints);
/* Frees the paths. */
void settings_free(struct settings *settings);
