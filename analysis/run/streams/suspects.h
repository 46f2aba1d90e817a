/* The launches that may be behind a fault or a hang, and the other places that bear on it. */
#pragma once

#include "analysis/run/run.h"

enum {
    MOST_SUSPECTS = 32,
    MOST_PLACES = 8,
};

struct suspect {
    uint64_t stream; /* its id; 0 if it has none */
    const struct configuration *configuration;
    struct dim grid;
    const struct site
        *site; /* may be NULL. Unless it was traced, of the configuration's first launch */
    uint64_t launches;
    bool is_in_graph, was_traced;
    char arguments[240];
};

struct named_place {
    char words[120];
    const struct site *site; /* may be NULL */
};

/* It is too large for the stack of a host's thread. */
struct details {
    struct suspect suspects[MOST_SUSPECTS]; /* by stream, and the oldest first */
    size_t suspect_count;
    uint64_t unlisted; /* launches that are suspects too */
    struct named_place places[MOST_PLACES];
    size_t place_count;
};

/* `like` gives the stream, and for a traced launch the rest. */
void suspects_add_step(struct details *details, const struct run *run, struct trail_step step,
                       const struct suspect *like);
void suspects_add_stream(struct details *details, const struct run *run,
                         const struct stream *stream);
/* Returns the text in which to write its words. With no room for it, that goes nowhere. */
struct text details_add_place(struct details *details, const struct site *site);

/* These follow which launches have finished. */
void suspects_note_record(struct run *run, const struct stream *stream, uintptr_t cuda_event);
void suspects_note_wait(struct run *run, const struct event *event, unsigned thread);
