/*
 * The ranks of a job write the same rows, but for a few numbers. A pattern is the text of such a
 * row with those numbers cut out, so a later row can be compared with it and need not be parsed.
 */
#pragma once

#include <stdatomic.h>

#include "analysis/merge/value.h"
#include "analysis/report/fields.h"

enum {
    MOST_SLOTS = 48
};

/* The place of a number that may differ. */
struct slot {
    enum slot_kind {
        SLOT_SUM,
        SLOT_LEAST,
        SLOT_MOST,
        SLOT_GAIN,   /* the row with the most of it speaks */
        SLOT_SPOKEN, /* a figure that comes from that row */
        SLOT_UNUSED, /* the merge works it out anew, or drops it */
    } kind;
    bool is_kernel_time;
    uint32_t from, to; /* in the first row's text */
};

/* It never changes, so any thread may match it. */
struct pattern {
    const char *text;
    size_t length, slot_count;
    struct slot slots[MOST_SLOTS];
};

/* `text` is a valid row of `fields`, and must outlive the pattern. */
void pattern_make(struct pattern *pattern, const char *text, size_t length,
                  const struct field *fields);
/* Returns the end of the row at `at` and fills in a number for each slot; or NULL if it differs. */
const char *pattern_match(const struct pattern *pattern, const char *at, const char *end,
                          uint64_t *numbers);
/* Adds one row's numbers to those of others, as the merge would have. */
void pattern_combine(const struct pattern *pattern, uint64_t *sums, const uint64_t *numbers);
json_t *pattern_row(const struct pattern *pattern, const uint64_t *numbers);
