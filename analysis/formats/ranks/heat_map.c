#include "analysis/formats/ranks/heat_map.h"

#include "analysis/formats/ranks/phrases.h"
#include "analysis/formats/shorten.h"
#include "analysis/merge/job/identity.h"
#include "analysis/merge/ranges.h"
#include "analysis/merge/ranks.h"
#include "analysis/report/fields.h"

enum {
    MOST_ROWS = 48,
    SHOWN_COLLECTIVES = 20,
    /* Single cells are noisy, so ranks are compared in this many parts of the run. */
    PARTS = 4,
    /* In percentage points, in any of those parts. */
    ALIKE_WITHIN = 6,
};

struct like_ranks {
    double cells[TOTAL_COLUMNS]; /* their sums */
    size_t count;
    json_t *ranks;
    json_t *first;
};

static double distance(const struct like_ranks *row, const double *cells)
{
    double parts[PARTS] = {0};
    for (size_t i = 0; i < TOTAL_COLUMNS; i++)
        parts[i * PARTS / TOTAL_COLUMNS] += row->cells[i] / (double)row->count - cells[i];
    double most = 0;
    for (size_t i = 0; i < PARTS; i++)
        most = parts[i] > most ? parts[i] : -parts[i] > most ? -parts[i] : most;
    return most * PARTS / TOTAL_COLUMNS;
}

/* NULL if that would be a row too many. */
static struct like_ranks *row_for(struct like_ranks *rows, const double *cells, double within)
{
    struct like_ranks *row = rows;
    while (row < rows + MOST_ROWS && row->count && distance(row, cells) > within)
        row++;
    return row < rows + MOST_ROWS ? row : NULL;
}

static bool add_rank(struct like_ranks *rows, json_t *process, double within)
{
    const json_t *shares =
        json_object_get(json_object_get(process, NAME(communication)), NAME(exposed_by_time));
    double cells[TOTAL_COLUMNS];
    for (size_t i = 0; i < TOTAL_COLUMNS; i++)
        cells[i] = (double)shorter((uint64_t)json_integer_value(json_array_get(shares, i)), 100);
    struct like_ranks *row = row_for(rows, cells, within);
    if (!row)
        return false;
    if (!row->count++) {
        row->ranks = json_array();
        row->first = process;
    }
    for (size_t i = 0; i < TOTAL_COLUMNS; i++)
        row->cells[i] += cells[i];
    uint64_t rank = member_count(process, NAME(rank));
    if (member_known(process, NAME(rank)))
        ranges_add(row->ranks, (struct range){rank, rank});
    return true;
}

static json_t *shown_row(const struct like_ranks *row)
{
    json_t *shown = json_pack("{sI s[]}", "count", (json_int_t)row->count, "cells");
    for (size_t i = 0; i < TOTAL_COLUMNS; i++)
        json_array_append_new(member_array(shown, "cells"),
                              json_integer((json_int_t)(row->cells[i] / (double)row->count + 0.5)));
    struct text ranks = {0};
    ranges_tidy(row->ranks);
    ranges_write(&ranks, row->ranks);
    set_string(shown, "ranks", ranks.data);
    set_int(shown, "pid", member_int(row->first, NAME(pid)));
    text_free(&ranks);
    return shown;
}

/* NULL if they do not fit, with so little between the ranks of a row. */
static json_t *rows_within(const json_t *processes, double within)
{
    struct like_ranks rows[MOST_ROWS] = {0};
    bool fits = true;
    for (size_t i = 0; fits && i < json_array_size(processes); i++)
        if (member_known(json_array_get(processes, i), NAME(communication)))
            fits = add_rank(rows, json_array_get(processes, i), within);
    json_t *shown = fits ? json_array() : NULL;
    for (const struct like_ranks *row = rows; row < rows + MOST_ROWS && row->count; row++) {
        if (fits)
            json_array_append_new(shown, shown_row(row));
        json_decref(row->ranks);
    }
    return shown;
}

static json_t *heat_map_of(const json_t *processes)
{
    size_t talkers = 0;
    for (size_t i = 0; i < json_array_size(processes); i++)
        talkers += communicates(json_array_get(processes, i));
    json_t *sorted = json_copy((json_t *)processes);
    json_t *rows = talkers && json_array_size(processes) > 1 ? NULL : json_array();
    array_sort(sorted, process_order);
    for (unsigned within = ALIKE_WITHIN; !rows; within *= 2)
        rows = rows_within(sorted, within);
    json_decref(sorted);
    return rows;
}

void page_add_ranks(json_t *page, const json_t *report)
{
    json_t *part = json_pack("{so s[]}", "rows",
                             heat_map_of(json_object_get(report, NAME(processes))), "collectives");
    json_t *rows = joined_collectives(report);
    set_string(part, "shares", phrase_communication(report).s);
    for (size_t i = 0; i < json_array_size(rows) && i < SHOWN_COLLECTIVES; i++)
        json_array_append_new(member_array(part, "collectives"),
                              value_string(phrase_collective(json_array_get(rows, i)).s));
    json_decref(rows);
    json_object_set_new(page, "communication", part);
    json_object_del(page, NAME(collectives));
    json_object_set_new(page, NAME(processes),
                        rows_without(json_object_get(page, NAME(processes)), NAME(communication)));
}
