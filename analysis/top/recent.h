/* What is kept of one process's report between two readings: its last seconds and its findings. */
#pragma once

#include "analysis/merge/places/binaries.h"
#include "analysis/pipeline/suppressions.h"

enum {
    RECENT_SECONDS = 10
};

struct recent {
    /* A merged report of this process alone. Threads share it, so nothing may change it. */
    json_t *report;
    uint64_t written_at;  /* since 1970, by its host's clock; up to a second early */
    uint64_t workless_ns; /* from the end of its account to then */
    uint64_t usual_step_ns;
};

/* `report` is a process's own, and is changed. */
struct recent recent_of(json_t *report, const char *path, struct binaries *binaries,
                        struct suppressions *suppressions);
bool is_lasting_hang(const json_t *finding);
/* NULL if nothing has been read. */
json_t *recent_process(const struct recent *recent);
