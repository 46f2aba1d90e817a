#include "analysis/merge/census.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/report/fields.h"

struct census_file {
    json_t *copies; /* for each of its processes: {process, state} */
    bool is_merged, needed;
};

struct identity {
    char s[1024];
};

/* The field that holds the rank as the process itself gave it. */
static const char *own_rank_in(const json_t *process)
{
    if (member_known(process, NAME(task)))
        return NAME(task);
    return json_object_get(process, NAME(given_rank)) ? NAME(given_rank) : NAME(rank);
}

/* Containers can share all the rest, but not the tag in the name of the process's own report. */
static struct identity identity_of(const json_t *process)
{
    struct identity identity;
    struct text text = TEXT_IN(identity.s);
    text_addf(&text, "%" PRId64 " %" PRId64 " %" PRId64 " %s %s", member_int(process, NAME(pid)),
              member_int(process, own_rank_in(process)), member_int(process, NAME(started)),
              base_name(member_string(process, NAME(file))), member_string(process, NAME(host)));
    return identity;
}

static json_t *state_of(const json_t *process)
{
    return json_pack("[iII]", json_is_true(json_object_get(process, NAME(complete))),
                     (json_int_t)member_int(process, NAME(elapsed_ns)),
                     (json_int_t)member_int(process, NAME(launches)));
}

static bool is_later(const json_t *state, const json_t *other)
{
    int order = 0;
    for (size_t i = 0; !order && i < json_array_size(state); i++)
        order = ORDER(json_integer_value(json_array_get(state, i)),
                      json_integer_value(json_array_get(other, i)));
    return order > 0;
}

struct census census_start(void)
{
    return (struct census){.processes = json_object()};
}

static json_t *meet(struct census *census, const json_t *process, json_t *state)
{
    struct identity identity = identity_of(process);
    json_t *known = json_object_get(census->processes, identity.s);
    census->has_overlap |= known != NULL;
    if (!known) {
        known = json_pack("{sO}", "state", state);
        json_object_set_new_nocheck(census->processes, identity.s, known);
    }
    if (is_later(state, json_object_get(known, "state"))) {
        json_object_set(known, "state", state);
        set_int(known, "holders", 0);
    }
    add_count(known, "holders", (uint64_t)json_equal(state, json_object_get(known, "state")));
    return known;
}

void census_add(struct census *census, const json_t *processes, bool is_merged)
{
    struct census_file file = {json_array(), is_merged, .needed = processes};
    size_t i;
    json_t *process;
    json_array_foreach (processes, i, process) {
        json_t *state = state_of(process);
        json_t *known = meet(census, process, state);
        json_array_append_new(file.copies, json_pack("{sO so}", "process", known, "state", state));
    }
    APPEND(census->files, file);
}

/* The census's record of the process if this copy has its latest state, or NULL. */
static json_t *if_latest(const json_t *copy)
{
    json_t *process = json_object_get(copy, NAME(process));
    return json_equal(json_object_get(copy, "state"), json_object_get(process, "state")) ? process
                                                                                         : NULL;
}

enum standing {
    PARTLY_STALE,
    MERGED,
    OWN_REPORT,
    STANDINGS,
};

/* A merged file cannot be taken apart, and lacks what was suppressed, so it gives way first. */
static enum standing standing_of(const struct census_file *file)
{
    size_t i;
    json_t *copy;
    json_array_foreach (file->copies, i, copy)
        if (!if_latest(copy))
            return PARTLY_STALE;
    return file->is_merged ? MERGED : OWN_REPORT;
}

/* Returns false if that leaves some process with no copy of its latest state. */
static bool change_holders(const struct census_file *file, int change)
{
    bool all_held = true;
    size_t i;
    json_t *copy;
    json_array_foreach (file->copies, i, copy) {
        json_t *process = if_latest(copy);
        if (!process)
            continue;
        set_int(process, "holders", member_int(process, "holders") + change);
        all_held &= member_int(process, "holders") > 0;
    }
    return all_held;
}

static void drop_if_spare(struct census_file *file)
{
    if (change_holders(file, -1))
        file->needed = false;
    else
        change_holders(file, 1);
}

static void appoint(const struct census_file *file, int index)
{
    size_t i;
    json_t *copy;
    json_array_foreach (file->copies, i, copy)
        if (if_latest(copy))
            set_int(if_latest(copy), "speaker", index);
}

void census_settle(struct census *census)
{
    for (enum standing standing = 0; standing < STANDINGS; standing++)
        for (int i = census->files.count - 1; i >= 0; i--)
            if (standing_of(&census->files.items[i]) == standing)
                drop_if_spare(&census->files.items[i]);
    for (int i = census->files.count - 1; i >= 0; i--)
        if (census->files.items[i].needed)
            appoint(&census->files.items[i], i);
}

bool census_needs(const struct census *census, size_t file)
{
    return census->files.items[file].needed;
}

bool census_speaks_for(const struct census *census, size_t file, const json_t *process)
{
    const json_t *known = json_object_get(census->processes, identity_of(process).s);
    return !known || member_count(known, "speaker") == file;
}

void census_free(struct census *census)
{
    for (int i = 0; i < census->files.count; i++)
        json_decref(census->files.items[i].copies);
    free(census->files.items);
    json_decref(census->processes);
}
