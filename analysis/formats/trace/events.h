/* The events of Chrome's trace format, which Perfetto reads. */
#pragma once

#include "analysis/merge/value.h"

/* A group of tracks: a process, to the viewer. */
struct group {
    struct text *out;
    int id, last_track;
    uint64_t origin_ns; /* where its own times begin, on the trace's axis */
};

struct track {
    const struct group *group;
    int id;
    uint64_t filled_us; /* slices of one track may not cross, so each starts after the last */
};

struct track_slice {
    const char *category, *name;
    uint64_t start_ns, end_ns;
    json_t *details; /* it is taken; may be NULL */
};

void trace_open(struct text *out);
void trace_close(struct text *out);
struct group group_open(struct text *out, int id, const char *name, uint64_t origin_ns);
struct track track_open(struct group *group, const char *name);
/* In order of time. Each lasts at least a microsecond. */
void track_add(struct track *track, struct track_slice slice);
void group_count(const struct group *group, const char *counter, const char *unit, uint64_t at_ns,
                 double value);
