/*
 * Merges a large job quickly. A row that an earlier report had too, but for its counts, is left out
 * of its report and only added to a total. At the end, each total is merged as one row.
 *
 * That is done for stacks, operators, and libraries' kernels and the findings about them, which are
 * nearly all of a report and which no later rule reads. The result is the same as without it.
 */
#pragma once

#include "analysis/merge/merge.h"
#include "analysis/merge/parse.h"

/* Any thread may look a row up while another, which holds the merger's lock, does the rest. */
struct repeats;

/* What one thread has found in the report that it read last. */
struct sightings {
    struct row_reader reader; /* for the parser */
    struct repeats *repeats;
    struct repeat *last;
    LIST_OF(struct sighting {
        struct repeat *repeat;
        int numbers; /* the index of its first */
    })
    known;
    LIST_OF(uint64_t) numbers;
    LIST_OF(struct new_row {
        size_t list;
        const json_t *row;
        const char *text;
        size_t length;
    })
    fresh;
};

struct repeats *repeats_start(void);
/* Merges the totals, and frees it. */
void repeats_finish(struct repeats *repeats, struct merger *merger);

/* Before each report. */
void sightings_start(struct sightings *sightings, struct repeats *repeats);
/* If not, the report has to be parsed again, with all of its rows. */
bool sightings_suit(const struct sightings *sightings, const json_t *report);
/* For a report that is about to be merged, as the process with this index. */
void sightings_count(const struct sightings *sightings, json_t *report, size_t process);
void sightings_free(struct sightings *sightings);
