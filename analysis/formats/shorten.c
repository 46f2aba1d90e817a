#include "analysis/formats/shorten.h"

#include <string.h>

#include "analysis/merge/load.h"
#include "analysis/merge/times.h"
#include "analysis/report/fields.h"

enum {
    BYTES_BETWEEN_ROWS = 4,
    /* For the rows about what was left out, and the names of the top-level fields. */
    SPARE = 4096,
};

/* If not all fits, each in turn may take this part of what is left. The gate needs the findings. */
static const struct list {
    const char *name;
    int percent;
} lists[] = {{"findings", 75},     {"streams", 25},     {"holds", 25},       {"graphs", 25},
             {"suppressions", 25}, {"stacks", 50},      {"busy_stacks", 50}, {"operators", 25},
             {"products", 25},     {"collectives", 25}, {"kernels", 100}};

// NOLINTBEGIN(misc-no-recursion): no deeper than MAX_JSON_DEPTH
static int64_t values_in(json_t *value)
{
    int64_t count = 1;
    size_t i;
    const char *key;
    json_t *inner;
    json_array_foreach (value, i, inner)
        count += values_in(inner);
    json_object_foreach (value, key, inner)
        count += values_in(inner);
    return count;
}
// NOLINTEND(misc-no-recursion)

/* Returns false if that overdraws the room. */
static bool take_room(struct room *room, json_t *value)
{
    struct text written = {0};
    value_write(&written, value);
    room->bytes -= (int64_t)written.length + BYTES_BETWEEN_ROWS;
    room->values -= values_in(value);
    text_free(&written);
    return room->bytes >= 0 && room->values >= 0;
}

static bool is_cut(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (strcmp(name, lists[i].name) == 0)
            return true;
    return false;
}

struct room room_for_lists(json_t *report, struct room room)
{
    const char *name;
    json_t *value;
    json_object_foreach (report, name, value) {
        if (is_cut(name))
            continue;
        take_room(&room, value);
        room.bytes -= (int64_t)json_array_size(value) * BYTES_BETWEEN_ROWS;
    }
    return (struct room){room.bytes - SPARE, room.values - SPARE, room.rows};
}

/* How many of the first rows fit into `percent` of the room, which they then take. */
static size_t fit_rows(struct room *room, const json_t *rows, int percent)
{
    const struct room share = {room->bytes * percent / 100, room->values * percent / 100};
    struct room left = share;
    size_t count = 0;
    for (struct room after = left; count < json_array_size(rows) && count < room->rows &&
                                   take_room(&after, json_array_get(rows, count));
         count++)
        left = after;
    room->bytes -= share.bytes - left.bytes;
    room->values -= share.values - left.values;
    return count;
}

static bool all_fits(const json_t *report, struct room room)
{
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const json_t *rows = json_object_get(report, lists[i].name);
        if (fit_rows(&room, rows, 100) < json_array_size(rows))
            return false;
    }
    return true;
}

static void note_left_out(json_t *gaps, const char *list, const char *what, size_t count)
{
    json_t *name = json_sprintf(LEFT_OUT "%s", list);
    size_t i;
    json_t *gap;
    json_t *found = NULL;
    json_array_foreach (gaps, i, gap)
        found = json_equal(json_object_get(gap, NAME(gap)), name) ? gap : found;
    if (!found) {
        found = json_pack(
            "{sO so}", "gap", name, "message",
            json_sprintf("%s were left out, to keep the file small enough to open", what));
        json_array_append_new(gaps, found);
    }
    add_count(found, "count", count);
    json_decref(name);
}

static void cut_list(json_t *report, const char *name, size_t count)
{
    const json_t *rows = json_object_get(report, name);
    if (count == json_array_size(rows))
        return;
    struct word what;
    struct text words = TEXT_IN(what.s);
    text_addf(&words, "%s at the end of the list", name);
    note_left_out(member_array(report, NAME(gaps)), name, what.s, json_array_size(rows) - count);
    json_t *kept = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append(kept, json_array_get(rows, i));
    json_object_set_new(report, name, kept);
}

json_t *rows_without(const json_t *rows, const char *key)
{
    json_t *lean = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_array_append_new(lean, json_copy(json_array_get(rows, i)));
        json_object_del(json_array_get(lean, i), key);
    }
    return lean;
}

/* Returns how many GPUs the process had. */
static size_t drop_gpus(json_t *process)
{
    times_drop_details(process);
    json_t *time = json_copy(json_object_get(process, NAME(time)));
    size_t count = json_array_size(json_object_get(time, NAME(gpus)));
    json_object_del(time, "gpus");
    if (time)
        json_object_set_new(process, "time", time);
    return count;
}

json_t *report_with_lean_processes(json_t *report, struct room room)
{
    json_t *copy = json_copy(report);
    const json_t *processes = json_object_get(report, NAME(processes));
    if (fit_rows(&room, processes, 50) == json_array_size(processes))
        return copy;
    json_t *lean = json_array();
    size_t dropped = 0;
    for (size_t i = 0; i < json_array_size(processes); i++) {
        json_array_append_new(lean, json_copy(json_array_get(processes, i)));
        dropped += drop_gpus(json_array_get(lean, i));
    }
    json_object_set_new(copy, "processes", lean);
    json_object_set_new(copy, "gaps", json_deep_copy(json_object_get(report, NAME(gaps))));
    if (dropped)
        note_left_out(member_array(copy, NAME(gaps)), "gpus", "the accounts of single GPUs",
                      dropped);
    return copy;
}

json_t *report_shortened(json_t *report, struct room room)
{
    json_t *copy = json_copy(report);
    if (all_fits(report, room))
        return copy;
    json_object_set_new(copy, "gaps", json_deep_copy(json_object_get(report, NAME(gaps))));
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        cut_list(copy, lists[i].name,
                 fit_rows(&room, json_object_get(copy, lists[i].name), lists[i].percent));
    return copy;
}
