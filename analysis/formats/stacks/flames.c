#include "analysis/formats/stacks/flames.h"

#include <inttypes.h>

#include "analysis/merge/times.h"
#include "analysis/report/fields.h"

enum {
    /* Frames below this depth add to their caller. */
    DEEPEST_FLAME = 400
};

struct flames {
    json_t *rows;
    json_t *by_name, *by_id; /* indexes of rows */
};

static json_t *names_of(const json_t *row)
{
    if (json_array_size(json_object_get(row, NAME(lines))))
        return json_incref(json_object_get(row, NAME(lines)));
    if (member_known(row, NAME(state)))
        return json_pack("[o]", json_sprintf("[%s]", member_string(row, NAME(state))));
    if (member_known(row, NAME(library)))
        return json_pack("[o]",
                         json_sprintf("? (%s)", base_name(member_string(row, NAME(library)))));
    return json_pack("[o]",
                     json_sprintf("%s (%s:%" PRId64 ")", member_string(row, NAME(function)),
                                  member_string(row, NAME(file)), member_int(row, NAME(line))));
}

static size_t callee_named(struct flames *flames, size_t caller, const char *name,
                           const char *cause)
{
    int64_t depth = member_int(json_array_get(flames->rows, caller), "depth");
    if (!name || depth == DEEPEST_FLAME)
        return caller;
    struct text key = {0};
    text_addf(&key, "%zu %s", caller, name);
    if (!json_object_get(flames->by_name, or_exit(key.data))) {
        set_int(flames->by_name, key.data, (int64_t)json_array_size(flames->rows));
        json_array_append_new(
            flames->rows, json_pack("{ss sI sI ss si}", "name", name, "caller", (json_int_t)caller,
                                    "depth", (json_int_t)depth + 1, "cause", cause, "idle_ns", 0));
    }
    size_t index = member_count(flames->by_name, key.data);
    text_free(&key);
    return index;
}

static struct word key_of(const json_t *row, const char *member)
{
    struct word key;
    struct text text = TEXT_IN(key.s);
    text_addf(&text, "%" PRIu64, member_count(row, member));
    return key;
}

static void add_row(struct flames *flames, const json_t *row)
{
    size_t index = member_count(flames->by_id, key_of(row, NAME(caller)).s);
    json_t *names = names_of(row);
    for (size_t i = 0; i < json_array_size(names); i++)
        index = callee_named(flames, index, json_string_value(json_array_get(names, i)),
                             member_string(row, NAME(cause)));
    json_decref(names);
    set_int(flames->by_id, key_of(row, NAME(id)).s, (int64_t)index);
    add_count(json_array_get(flames->rows, index), NAME(idle_ns), member_count(row, NAME(idle_ns)));
}

json_t *flames_of(const json_t *report)
{
    struct flames flames = {json_pack("[{ss}]", "name", "idle"), json_object(), json_object()};
    uint64_t left_ns = 0;
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(report, NAME(processes)), i, row) {
        struct totals totals = totals_in(json_object_get(row, NAME(time)));
        left_ns += between(totals.busy_ns + totals.idle[IDLE_UNSEEN], steady_ns(&totals));
    }
    json_array_foreach (json_object_get(report, NAME(stacks)), i, row) {
        add_row(&flames, row);
        left_ns = between(member_count(row, NAME(idle_ns)), left_ns);
    }
    add_count(json_array_get(flames.rows, 0), NAME(idle_ns), left_ns);
    json_decref(flames.by_name);
    json_decref(flames.by_id);
    return flames.rows;
}
