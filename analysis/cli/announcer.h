/* Says a running job's warnings and errors in a line each, once however many processes have them.
 */
#pragma once

#include "analysis/merge/places/binaries.h"
#include "analysis/pipeline/suppressions.h"

struct announcer {
    const char *reports; /* the folder to name for the details; NULL once that is needless */
    enum severity level;
    int warnings;
    struct binaries binaries;
    struct suppressions suppressions;
    json_t *said; /* by finding: for a hang, the processes that are in it */
};

/* `binaries` may be NULL. */
struct announcer announcer_start(const char *reports, const char *binaries);
/* `notice` is changed. `sender` is any name that is its process's alone. */
void announcer_hear(struct announcer *announcer, json_t *notice, const char *sender);
/* The program has ended. A summary that is about to follow says the last warnings better. */
void announcer_wind_up(struct announcer *announcer, bool summary_follows);
void announcer_free(struct announcer *announcer);
