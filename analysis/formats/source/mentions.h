/* The lines of source that a finding points to. */
#pragma once

#include "analysis/formats/source/files.h"
#include "analysis/merge/value.h"

enum {
    MOST_MENTIONS = 12
};

/* Its strings are fixed, or the finding's. */
struct mention {
    const char *file;
    uint64_t line;
    const char *folder; /* that `file` is relative to; may be empty */
    const char *role;   /* "the launch" */
};

struct mentions {
    size_t count;
    struct mention items[MOST_MENTIONS];
};

/* Each line once, starting with the one at which the fix is most likely to be made. */
struct mentions mentions_of(const json_t *finding);
struct source *source_of_mention(struct sources *sources, const struct mention *mention);
