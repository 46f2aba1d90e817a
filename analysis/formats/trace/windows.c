/* The work of the watched windows, on a track for each stream of each connection. */
#include <inttypes.h>

#include "analysis/formats/time_phrases.h"
#include "analysis/formats/trace/tracks.h"
#include "analysis/report/fields.h"
#include "analysis/time/units.h"

static int by_member(const json_t *a, const json_t *b, const char *key)
{
    return ORDER(member_int(a, key), member_int(b, key));
}

static int by_track(const json_t *a, const json_t *b)
{
    int order = by_member(a, b, "device");
    order = order ? order : by_member(a, b, "connection");
    return order ? order : by_member(a, b, "stream");
}

static int earliest_first(const json_t *a, const json_t *b)
{
    return by_member(a, b, "start_ns");
}

static int in_drawing_order(const json_t *a, const json_t *b)
{
    return by_track(a, b) ? by_track(a, b) : earliest_first(a, b);
}

static void add_waits(struct track *track, const json_t *work)
{
    uint64_t start_ns = member_count(work, NAME(start_ns));
    uint64_t held_from = between(member_count(work, NAME(held_ns)), start_ns);
    if (member_count(work, NAME(barrier_ns)))
        track_add(track, (struct track_slice){
                             "wait", "waits for the legacy stream's barrier",
                             between(member_count(work, NAME(barrier_ns)), held_from), held_from});
    struct word name;
    struct text out = TEXT_IN(name.s);
    text_addf(&out, "held behind stream %" PRIu64, member_count(work, NAME(behind_stream)));
    if (member_count(work, NAME(held_ns)))
        track_add(track, (struct track_slice){"wait", name.s, held_from, start_ns});
}

static void add_work(struct track *track, const json_t *work)
{
    uint64_t end_ns = member_count(work, NAME(end_ns));
    json_t *details = json_pack("{ss}", "start", "modelled");
    json_object_set_new(
        details, "end",
        member_known(work, NAME(done_ns))
            ? json_sprintf("up to %s later than it is drawn",
                           word_duration(between(end_ns, member_count(work, NAME(done_ns)))).s)
            : json_string("not seen"));
    add_waits(track, work);
    track_add(track, (struct track_slice){"work", member_string(work, NAME(name)),
                                          member_count(work, NAME(start_ns)), end_ns, details});
}

static void add_connections(struct group *group, json_t *all, bool names_gpus)
{
    array_sort(all, in_drawing_order);
    struct track track;
    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *work = json_array_get(all, i);
        if (!i || by_track(work, json_array_get(all, i - 1))) {
            struct phrase name;
            struct text out = TEXT_IN(name.s);
            if (names_gpus)
                text_addf(&out, "GPU %" PRId64 ", ", member_int(work, NAME(device)));
            text_addf(&out, "connection %" PRId64 " (stream %" PRId64 ")",
                      member_int(work, NAME(connection)), member_int(work, NAME(stream)));
            track = track_open(group, name.s);
        }
        add_work(&track, work);
    }
}

/* Adds the window's work to `all`. */
static void add_window(struct track *track, const json_t *window, json_t *all)
{
    uint64_t start_ns = UINT64_MAX;
    uint64_t end_ns = 0;
    size_t i;
    json_t *work;
    json_array_foreach (json_object_get(window, NAME(work)), i, work) {
        json_t *copy = json_copy(work);
        set_int(copy, "device", member_int(window, NAME(device)));
        json_array_append_new(all, copy);
        start_ns = shorter(start_ns, member_count(work, NAME(start_ns)));
        end_ns = longer(end_ns, member_count(work, NAME(end_ns)));
    }
    json_t *details = json_pack("{sI sI}", "pieces of work shown", (json_int_t)i, "left out",
                                (json_int_t)member_count(window, NAME(left_out)));
    track_add(track, (struct track_slice){"window", "watched window",
                                          shorter(start_ns, member_count(window, NAME(start_ns))),
                                          end_ns, details});
}

void trace_windows(struct group *group, const json_t *time)
{
    if (!json_array_size(json_object_get(time, NAME(windows))))
        return;
    json_t *windows = json_copy(json_object_get(time, NAME(windows)));
    array_sort(windows, earliest_first);
    struct track track = track_open(group, "windows (modelled)");
    json_t *all = json_array();
    size_t i;
    json_t *window;
    json_array_foreach (windows, i, window)
        add_window(&track, window, all);
    add_connections(group, all, json_array_size(json_object_get(time, NAME(gpus))) > 1);
    json_decref(all);
    json_decref(windows);
}
