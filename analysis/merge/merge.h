/* Folds reports into one, a file at a time. Memory grows with what differs between them. */
#pragma once

#include "analysis/merge/places/binaries.h"
#include "analysis/merge/time_range.h"

struct merger {
    json_t *report; /* the result so far; docs/formats.md describes it */
    struct binaries *binaries;
    struct time_range *range; /* NULL for the whole run */
    struct launched *launched;
    struct row *rows;
    struct text key;
    /* For each process of the report being added, how many of the result's come before it. */
    size_t *positions;
    size_t process_count;
};

struct merger merger_start(struct binaries *binaries);
/* The processes of a report from reader_read, as a merged one lists them. A new reference. */
json_t *processes_of(json_t *report, const char *path);
/*
 * `report` is changed. `processes` is what processes_of gave, with null in place of each that
 * another file speaks for.
 */
void merger_add(struct merger *merger, json_t *report, const json_t *processes, const char *path);
/* Frees the merger, and returns its report. */
json_t *merger_finish(struct merger *merger);
/* For lists of rows in the merged form, whose processes are all in the merged report already. */
void merger_add_totals(struct merger *merger, json_t *totals);
size_t merger_process_count(const struct merger *merger);
/* Whether it would still keep the periods, windows and visits of another process. */
bool merger_wants_details(const struct merger *merger);
