#include "analysis/formats/traffic.h"

#include <stdlib.h>

#include "analysis/base/escape.h"
#include "analysis/base/json.h"

/* A pointer that is off by one element costs less than this, and next to no time. */
#define NOTABLE_EXCESS 1.5

enum {
    ROWS_SHOWN = 8
};

static void add_total(struct text *out, const traffic_list *rows, enum space space, size_t start)
{
    struct request_totals totals = traffic_in(rows, space);
    if (totals.fewest > 0)
        text_addf(out, "%s%sx the fewest %s", out->length > start ? ", " : "",
                  word_decimal(excess_of(&totals), 1).s,
                  space == SPACE_GLOBAL ? "global sectors" : "shared wavefronts");
}

static void add_totals(struct text *out, const traffic_list *rows)
{
    double all = 0;
    double unknown = 0;
    for (int i = 0; i < rows->count; i++) {
        all += rows->items[i].totals.requests;
        unknown +=
            rows->items[i].dependence == DEPENDS_ON_DATA ? rows->items[i].totals.requests : 0;
    }
    text_add(out, "  memory   ");
    size_t start = out->length;
    add_total(out, rows, SPACE_GLOBAL, start);
    add_total(out, rows, SPACE_SHARED, start);
    if (out->length > start)
        text_add(out, unknown > 0 ? " (modelled); " : " (modelled)");
    if (unknown > 0)
        text_addf(out, "%s%% of the requests are not known",
                  unknown * 100 < all ? "under 1" : word_decimal(unknown * 100 / all, 0).s);
    text_add(out, rows->count ? "\n" : "none\n");
}

static void add_row(struct text *out, const struct traffic_row *row)
{
    text_addf(out, "    %4sx  %s %s", word_decimal(excess_of(&row->totals), 1).s,
              space_name(row->space), access_kind_name(row->kind));
    if (row->place.line) {
        char *path = copy_of(row->file.at, row->file.length);
        text_add(out, " at ");
        escape_terminal(out, base_name(path));
        text_addf(out, ":%d", row->place.line);
        free(path);
    }
    if (row->dependence == DEPENDS_ON_ARGUMENTS)
        text_addf(out, ", if unknown arguments and sizes are %d (see --arg)", ASSUMED_ARGUMENT);
    else if (row->stride)
        text_addf(out, ", with neighbouring threads %d bytes apart", abs(row->stride));
    text_add(out, "\n");
}

void traffic_add_text(struct text *out, const traffic_list *rows)
{
    int notable = 0;
    add_totals(out, rows);
    for (int i = 0; i < rows->count; i++) {
        const struct traffic_row *row = &rows->items[i];
        if (excess_of(&row->totals) >= NOTABLE_EXCESS && notable++ < ROWS_SHOWN)
            add_row(out, row);
    }
    if (notable > ROWS_SHOWN)
        text_addf(out, "    and %d more, with --format json\n", notable - ROWS_SHOWN);
}

static void add_json_row(struct text *out, const struct traffic_row *row)
{
    json_open_object(out, NULL);
    json_put_string(out, "space", space_name(row->space));
    json_put_string(out, "kind", access_kind_name(row->kind));
    if (row->place.line) {
        char *path = copy_of(row->file.at, row->file.length);
        json_put_string(out, "file", path);
        json_put_int(out, "line", row->place.line);
        free(path);
    }
    json_put_decimal(out, "requests", row->totals.requests, 0);
    if (row->totals.fewest > 0) {
        json_put_decimal(out, "used", row->totals.used, 0);
        json_put_decimal(out, "fewest", row->totals.fewest, 0);
        json_put_decimal(out, "excess", excess_of(&row->totals), 3);
    }
    if (row->stride && !row->dependence)
        json_put_int(out, "stride_bytes", row->stride);
    if (row->dependence)
        json_put_string(out, "depends_on",
                        row->dependence == DEPENDS_ON_DATA ? "data" : "arguments");
    json_close_object(out);
}

void traffic_add_json(struct text *out, const traffic_list *rows)
{
    json_open_array(out, "accesses");
    for (int i = 0; i < rows->count; i++)
        add_json_row(out, &rows->items[i]);
    json_close_array(out);
}
