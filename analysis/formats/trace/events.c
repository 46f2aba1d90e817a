#include "analysis/formats/trace/events.h"

#include "analysis/time/units.h"

/* Perfetto counts nanoseconds in 63 bits. No real run gets near this, but a damaged report can. */
#define LATEST_NS (UINT64_C(1) << 61)

static uint64_t micros_at(const struct group *group, uint64_t ns)
{
    return (shorter(group->origin_ns, LATEST_NS) + shorter(ns, LATEST_NS)) / MICROSECOND;
}

static void put(struct text *out, json_t *event)
{
    text_add(out, out->length && out->data[out->length - 1] == '[' ? "\n" : ",\n");
    value_write(out, event);
    json_decref(event);
}

/* `kind` is "process" or "thread". Viewers that take a hint on the order get one. */
static void introduce(const struct group *group, int track, const char *kind, const char *name)
{
    put(group->out, json_pack("{ss ss+ si si s{so}}", "ph", "M", "name", kind, "_name", "pid",
                              group->id, "tid", track, "args", "name", value_string(name)));
    put(group->out,
        json_pack("{ss ss+ si si s{si}}", "ph", "M", "name", kind, "_sort_index", "pid", group->id,
                  "tid", track, "args", "sort_index", track ? track : group->id));
}

void trace_open(struct text *out)
{
    text_add(out, "{\"traceEvents\":[");
}

void trace_close(struct text *out)
{
    text_add(out, "\n]}\n");
}

struct group group_open(struct text *out, int id, const char *name, uint64_t origin_ns)
{
    struct group group = {out, id, 0, origin_ns};
    introduce(&group, 0, "process", name);
    return group;
}

struct track track_open(struct group *group, const char *name)
{
    /* A track with its group's number would be taken for a main thread, and put first. */
    group->last_track += group->last_track + 1 == group->id ? 2 : 1;
    struct track track = {group, group->last_track};
    introduce(group, track.id, "thread", name);
    return track;
}

void track_add(struct track *track, struct track_slice slice)
{
    uint64_t start = longer(micros_at(track->group, slice.start_ns), track->filled_us);
    track->filled_us = longer(micros_at(track->group, slice.end_ns), start + 1);
    put(track->group->out,
        json_pack("{ss ss so si si sI sI so*}", "ph", "X", "cat", slice.category, "name",
                  value_string(slice.name), "pid", track->group->id, "tid", track->id, "ts",
                  (json_int_t)start, "dur", (json_int_t)(track->filled_us - start), "args",
                  slice.details));
}

void group_count(const struct group *group, const char *counter, const char *unit, uint64_t at_ns,
                 double value)
{
    put(group->out,
        json_pack("{ss so si sI s{sf}}", "ph", "C", "name", value_string(counter), "pid", group->id,
                  "ts", (json_int_t)micros_at(group, at_ns), "args", unit, value));
}
