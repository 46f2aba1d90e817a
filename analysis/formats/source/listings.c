#include "analysis/formats/source/listings.h"

#include <inttypes.h>

#include "analysis/formats/source/excerpts.h"
#include "analysis/formats/source/mentions.h"
#include "analysis/report/fields.h"
#include "analysis/time/units.h"

enum {
    CONTEXT_LINES = 2,
    MOST_FILES = 8,
    /* A line with less than this part of all the time is shown only beside another. */
    NOTABLE_PART = 200,
};

struct tallies {
    struct sources sources;
    json_t *files; /* by path: {ns, lines}, with the lines by number */
    uint64_t ns;
};

static void add_time(struct tallies *all, struct mention at, const char *member, uint64_t ns)
{
    if (!*at.file || !at.line || !ns)
        return;
    const char *path = source_of_mention(&all->sources, &at)->recorded;
    if (!json_object_get(all->files, path))
        json_object_set_new(all->files, path, json_pack("{ss s{}}", NAME(file), path, NAME(lines)));
    json_t *file = json_object_get(all->files, path);
    json_t *lines = json_object_get(file, NAME(lines));
    struct word number = word_decimal((double)at.line, 0);
    if (!json_object_get(lines, number.s))
        json_object_set_new(lines, number.s, json_object());
    add_count(json_object_get(lines, number.s), member, ns);
    add_count(file, NAME(ns), ns);
    all->ns += ns;
}

static void add_busy(struct tallies *all, const json_t *operators)
{
    size_t i;
    json_t *row;
    json_array_foreach (operators, i, row) {
        struct mentions mentions = mentions_of(row);
        if (mentions.count)
            add_time(all, mentions.items[0], NAME(busy_ns), member_count(row, NAME(gpu_ns)));
    }
}

/* A row comes after its caller, so each can take over its caller's line of the user's. */
static void add_idle(struct tallies *all, const json_t *stacks)
{
    json_t *lines = json_object();
    size_t i;
    json_t *row;
    json_array_foreach (stacks, i, row) {
        json_t *line = json_is_true(json_object_get(row, NAME(own)))
                           ? row
                           : json_object_get(lines, key_of_count(row, NAME(caller)).s);
        json_object_set(lines, key_of_count(row, NAME(id)).s, line);
        add_time(
            all,
            (struct mention){member_string(line, NAME(file)), member_count(line, NAME(line)), ""},
            NAME(idle_ns), member_count(row, NAME(idle_ns)));
    }
    json_decref(lines);
}

static bool is_near_time(const json_t *lines, uint64_t line, uint64_t least_ns)
{
    for (uint64_t near = between(CONTEXT_LINES, line); near <= line + CONTEXT_LINES; near++) {
        const json_t *times = json_object_get(lines, word_decimal((double)near, 0).s);
        if (member_count(times, NAME(busy_ns)) + member_count(times, NAME(idle_ns)) > least_ns)
            return true;
    }
    return false;
}

/* To mark one line as left out would take as much room as the line. */
static bool is_shown(const json_t *lines, uint64_t line, uint64_t least_ns)
{
    return is_near_time(lines, line, least_ns) ||
           (is_near_time(lines, line - 1, least_ns) && is_near_time(lines, line + 1, least_ns));
}

/* NULL if it has no line to show. */
static json_t *listing_of(struct tallies *all, const json_t *file, uint64_t started)
{
    struct source *source = source_find(&all->sources, member_string(file, NAME(file)));
    const json_t *times = json_object_get(file, NAME(lines));
    json_t *lines = json_array();
    for (uint64_t line = 1; source->path && source_read(source, line); line++) {
        if (!is_shown(times, line, all->ns / NOTABLE_PART))
            continue;
        json_t *row = json_pack("{sI so}", NAME(line), (json_int_t)line, "text",
                                shown_line(source->lines.items[line - 1]));
        json_object_update(row, json_object_get(times, word_decimal((double)line, 0).s));
        json_array_append_new(lines, row);
    }
    json_t *listing =
        json_array_size(lines)
            ? json_pack("{so sO sb}", NAME(file),
                        value_string(source->relative ? source->relative : source->path),
                        NAME(lines), lines, "is_newer", started && source->modified > started)
            : NULL;
    json_decref(lines);
    return listing;
}

static int longest_first(const json_t *a, const json_t *b)
{
    return ORDER(member_count(b, NAME(ns)), member_count(a, NAME(ns)));
}

json_t *listings_of(const json_t *report, const char *root)
{
    struct tallies all = {sources_open(root), json_object()};
    add_busy(&all, json_object_get(report, NAME(operators)));
    add_idle(&all, json_object_get(report, NAME(stacks)));
    json_t *files = values_sorted(all.files, longest_first);
    json_t *listings = json_array();
    for (size_t i = 0; i < json_array_size(files) && json_array_size(listings) < MOST_FILES; i++)
        json_array_append_new(listings,
                              listing_of(&all, json_array_get(files, i), start_of_run(report)));
    json_decref(files);
    json_decref(all.files);
    sources_close(&all.sources);
    return listings;
}
