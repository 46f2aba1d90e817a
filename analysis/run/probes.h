/* The ways in which the shim measures a program, beyond counting its calls. */
#pragma once

#include "analysis/time/totals.h"

#define PROBES(PROBE)                                                \
    PROBE(SAMPLES, "samples", "timing launches")                     \
    PROBE(STACKS, "launch-stacks", "reading the stacks of launches") \
    PROBE(PLACES, "places", "finding the lines beside idle time")    \
    PROBE(MARKERS, "markers", "following streams")                   \
    PROBE(STAMPS, "graph-stamps", "timing the kernels of graphs")    \
    PROBE(POLLS, "polls", "polls that met a call of the program's")

enum probe {
#define PROBE_ID(id, ...) PROBE_##id,
    PROBES(PROBE_ID) PROBE_COUNT
};

static inline const struct time_name *probe_name(int probe)
{
#define PROBE_NAME(id, name, words) {name, words},
    static const struct time_name names[] = {PROBES(PROBE_NAME)};
    return &names[probe];
}
