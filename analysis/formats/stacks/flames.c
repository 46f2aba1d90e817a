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
    if (member_known(row, NAME(name)) || member_known(row, NAME(kernel)))
        return json_pack(
            "[s]", member_string(row, member_known(row, NAME(name)) ? NAME(name) : NAME(kernel)));
    if (member_known(row, NAME(state)))
        return json_pack("[o]", json_sprintf("[%s]", member_string(row, NAME(state))));
    if (member_known(row, NAME(library)))
        return json_pack("[o]",
                         json_sprintf("? (%s)", base_name(member_string(row, NAME(library)))));
    return json_pack("[o]",
                     json_sprintf("%s (%s:%" PRId64 ")", member_string(row, NAME(function)),
                                  member_string(row, NAME(file)), member_int(row, NAME(line))));
}

static size_t callee_named(struct flames *flames, size_t caller, const char *name, const char *kind)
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
                                    "depth", (json_int_t)depth + 1, "kind", kind, NAME(ns), 0));
    }
    size_t index = member_count(flames->by_name, key.data);
    text_free(&key);
    return index;
}

/* One half of the graph. */
static const struct side {
    const char *name, *list, *member;
    const char *kind; /* the member by which its frames are coloured */
} sides[] = {
    {"busy", NAME(busy_stacks), NAME(busy_ns), NAME(phase)},
    {"idle", NAME(stacks), NAME(idle_ns), NAME(cause)},
};

static void add_row(struct flames *flames, const json_t *row, const struct side *side, size_t root)
{
    const json_t *caller = json_object_get(flames->by_id, key_of_count(row, NAME(caller)).s);
    size_t index = caller ? (size_t)json_integer_value(caller) : root;
    const char *kind = member_known(row, side->kind) ? member_string(row, side->kind) : side->name;
    json_t *names = names_of(row);
    for (size_t i = 0; i < json_array_size(names); i++)
        index = callee_named(flames, index, json_string_value(json_array_get(names, i)), kind);
    json_decref(names);
    set_int(flames->by_id, key_of_count(row, NAME(id)).s, (int64_t)index);
    add_count(json_array_get(flames->rows, index), NAME(ns), member_count(row, side->member));
}

/* The side's own frame gets the part of `whole_ns` that has no stack. */
static void add_side(struct flames *flames, const json_t *report, const struct side *side,
                     uint64_t whole_ns)
{
    size_t root = callee_named(flames, 0, side->name, side->name);
    size_t i;
    json_t *row;
    json_object_clear(flames->by_id);
    json_array_foreach (json_object_get(report, side->list), i, row) {
        add_row(flames, row, side, root);
        whole_ns = between(member_count(row, side->member), whole_ns);
    }
    add_count(json_array_get(flames->rows, root), NAME(ns), whole_ns);
}

json_t *flames_of(const json_t *report)
{
    struct flames flames = {json_pack("[{ss si}]", "name", "all", NAME(ns), 0), json_object(),
                            json_object()};
    uint64_t busy_ns = 0;
    uint64_t idle_ns = 0;
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(report, NAME(processes)), i, row) {
        struct totals totals = totals_in(json_object_get(row, NAME(time)));
        busy_ns += totals.busy_ns;
        idle_ns += between(totals.busy_ns + totals.idle[IDLE_UNSEEN], steady_ns(&totals));
    }
    add_side(&flames, report, &sides[0], busy_ns);
    add_side(&flames, report, &sides[1], idle_ns);
    json_decref(flames.by_name);
    json_decref(flames.by_id);
    return flames.rows;
}
