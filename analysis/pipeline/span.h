/*
 * A span is a part of a run that the program has marked off, as pytest does for each test. It keeps
 * exact counts by line, and what snapshot.h needs to judge the span as if it were the whole run.
 */
#pragma once

#include "analysis/pipeline/linter.h"
#include "analysis/pipeline/span_kernels.h"

/* A site's calls within the span. */
struct span_site {
    UT_hash_handle hh;
    const struct site *key; /* NULL gathers the calls that have no place */
    uint64_t launches, waits, blocked_ns;
    struct site copy; /* for the rules to count at, so that they start from nothing */
};

/* How a finding stood when the span began. */
struct span_start {
    UT_hash_handle hh;
    const struct table_row *key;
    uint64_t count;
    enum severity severity;
};

/* Where a configuration was first launched within the span. */
struct span_launch {
    UT_hash_handle hh;
    const struct configuration *key;
    const struct site *site;
};

struct span {
    bool is_flawed;
    bool has_events;
    uint64_t waits;
    struct span_kernels kernels;
    struct span_site *sites;
    struct span_launch *first_launches;
    struct site_stats *newest_stats;
    const struct site *next_places[TRACKED_THREADS];

    /* At its start. The run also counts launches that leave no event. */
    uint64_t launches, graph_launches, graph_kernels, gaps[GAP_COUNT], probe_ns[PROBE_COUNT];
    struct span_start *starts;
    /* Where its first work cut the profile. 0 if the run had had none, and else at first
     * UINT64_MAX. */
    uint64_t from;
};

/* Memory ran out, so its counts may be wrong. */
static inline bool span_is_flawed(const struct span *span)
{
    return span->is_flawed || span->kernels.is_flawed;
}

static inline struct site site_with_no_counts(const struct site *site)
{
    return (struct site){
        .place = site->place, .is_in_library = site->is_in_library, .entry_role = site->entry_role};
}

/* Ends the span before, if any. The linter has no span afterwards only if memory is short. */
void span_begin(struct linter *linter, uint64_t now);
/* In place of run_add_event, while there is a span. */
void span_add_event(struct linter *linter, const struct event *event, unsigned thread);
/* All zero for a finding that is newer than the span. */
struct span_start span_start_of(const struct span *span, const struct table_row *row);
/* As a JSON object. */
void span_write_counts(struct text *out, const struct linter *linter);
