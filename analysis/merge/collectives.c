#include "analysis/merge/collectives.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/merge/ranges.h"
#include "analysis/report/fields.h"

enum {
    RANKS_NAMED = 8
};

static bool is_stuck_in_collective(const json_t *finding)
{
    size_t i;
    json_t *suspect;
    if (strcmp(member_string(finding, NAME(rule)), "gpu-hang") != 0)
        return false;
    json_array_foreach (json_object_get(finding, NAME(suspects)), i, suspect)
        if (strcmp(member_string(suspect, NAME(owner)), "NCCL") == 0)
            return true;
    return false;
}

static void mark_stuck(const json_t *finding, bool *stuck)
{
    const json_t *members = json_object_get(finding, NAME(processes));
    for (size_t i = 0; i < json_array_size(members); i++)
        for (uint64_t at = ranges_get(members, i).first; at <= ranges_get(members, i).last; at++)
            stuck[at] = true;
}

static json_t *place_of_absent(const json_t *process, bool is_stuck, uint64_t usual)
{
    struct text words = {0};
    text_addf(
        &words, "rank %" PRId64 " %s: it has launched %s, against %" PRIu64 " here, and %s",
        member_int(process, NAME(rank)), is_stuck ? "is stuck too, but behind" : "never arrived",
        word_count(member_count(process, NAME(collectives)), "collective", "collectives").s, usual,
        json_is_true(json_object_get(process, NAME(complete))) ? "has exited" : "has not exited");
    text_add(&words, member_known(process, NAME(last_seen)) ? "; it was last seen" : "");
    json_t *place = json_pack("{ss sI}", "words", or_exit(words.data), "rank",
                              (json_int_t)member_int(process, NAME(rank)));
    if (member_known(process, NAME(last_seen)))
        json_object_set(place, "site", json_object_get(process, NAME(last_seen)));
    text_free(&words);
    return place;
}

/* A report that was merged before has the answer of that time. */
static json_t *own_places(const json_t *finding)
{
    json_t *places = json_array();
    size_t i;
    json_t *place;
    json_array_foreach (json_object_get(finding, NAME(places)), i, place)
        if (!member_known(place, NAME(rank)))
            json_array_append(places, place);
    return places;
}

static void add_absent(json_t *finding, const json_t *processes, const bool *stuck)
{
    const json_t *first =
        json_array_get(processes, ranges_get(json_object_get(finding, NAME(processes)), 0).first);
    uint64_t usual = member_count(first, NAME(collectives));
    json_t *places = own_places(finding);
    size_t named = 0;
    size_t i;
    json_t *process;
    json_array_foreach (processes, i, process) {
        bool is_peer =
            member_known(process, NAME(rank)) &&
            strcmp(member_string(process, NAME(job)), member_string(first, NAME(job))) == 0;
        if (is_peer && (!stuck[i] || member_count(process, NAME(collectives)) < usual) &&
            named++ < RANKS_NAMED)
            json_array_append_new(places, place_of_absent(process, stuck[i], usual));
    }
    if (named > RANKS_NAMED)
        json_array_append_new(
            places, json_pack("{so si}", "words",
                              json_sprintf("and %zu more ranks like those", named - RANKS_NAMED),
                              "rank", 0));
    json_object_set_new(finding, "places", places);
}

void name_absent_ranks(json_t *report)
{
    const json_t *processes = json_object_get(report, NAME(processes));
    bool *stuck = ZEROED(bool, json_array_size(processes) + 1);
    size_t i;
    json_t *finding;
    json_array_foreach (json_object_get(report, NAME(findings)), i, finding)
        if (is_stuck_in_collective(finding))
            mark_stuck(finding, stuck);
    json_array_foreach (json_object_get(report, NAME(findings)), i, finding)
        if (is_stuck_in_collective(finding) &&
            json_array_size(json_object_get(finding, NAME(processes))))
            add_absent(finding, processes, stuck);
    free(stuck);
}
