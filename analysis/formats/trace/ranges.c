/* A track for each NVTX range. */
#include "analysis/formats/trace/tracks.h"
#include "analysis/report/fields.h"
#include "analysis/time/units.h"

static json_t *details_of(const json_t *row)
{
    return json_pack("{ss ss}", "in the range", word_duration(member_count(row, NAME(wall_ns))).s,
                     "GPU busy", word_duration(member_count(row, NAME(busy_ns))).s);
}

/* `row` has the time that was spent in the range, which need not fill the slice. */
static void add_sum(struct track *track, const char *range, const json_t *row, uint64_t start_ns,
                    uint64_t end_ns)
{
    struct text name = {0};
    double share = share_of(member_count(row, NAME(wall_ns)), between(start_ns, end_ns));
    text_addf(&name, "%s (%s%% of this time)", range, word_decimal(100 * share, 0).s);
    json_t *details = details_of(row);
    json_object_set(details, "visits", json_object_get(row, NAME(count)));
    track_add(track, (struct track_slice){"range", or_exit(name.data), start_ns, end_ns, details});
    text_free(&name);
}

static void add_range(struct group *group, const json_t *range, uint64_t wall_ns)
{
    const char *name = member_string(range, NAME(name));
    struct text title = {0};
    text_addf(&title, "range %s", name);
    struct track track = track_open(group, or_exit(title.data));
    text_free(&title);
    size_t i;
    json_t *visit;
    json_array_foreach (json_object_get(range, NAME(visits)), i, visit) {
        uint64_t start_ns = member_count(visit, NAME(start_ns));
        uint64_t end_ns = member_count(visit, NAME(end_ns));
        if (member_count(visit, NAME(count)) > 1)
            add_sum(&track, name, visit, start_ns, end_ns);
        else
            track_add(&track,
                      (struct track_slice){"range", name, start_ns, end_ns, details_of(visit)});
    }
    if (!json_array_size(json_object_get(range, NAME(visits))))
        add_sum(&track, name, range, 0, wall_ns);
}

void trace_ranges(struct group *group, const json_t *time)
{
    size_t i;
    json_t *range;
    json_array_foreach (json_object_get(time, NAME(ranges)), i, range)
        add_range(group, range, member_count(time, NAME(wall_ns)));
}
